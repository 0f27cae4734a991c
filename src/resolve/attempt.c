#include "resolve/attempt.h"
#include "base/text.h"
#include "base/version.h"
#include "plan/envelope.h"

CupAttempt *
cup_attempt_new(const CupResolver *resolver, const GPtrArray *installed, const char *python,
                CupKeeping keeping)
{
    CupAttempt *attempt = g_new(CupAttempt, 1);
    *attempt = (CupAttempt){
        .resolver = resolver,
        .installed = installed,
        .machine = *resolver->machine,
        .python = g_strdup(python),
        .keeping = keeping,
        .cuda = cup_envelope_cuda(resolver->machine),
        .constraints = cup_texts_new(),
        .overrides = cup_texts_new(),
        .excluded = cup_texts_new(),
        .unseen = cup_texts_new(),
        .places = cup_texts_new(),
        .builds = cup_texts_new(),
        .preferences = cup_texts_new(),
        .wished_requirements = cup_texts_new(),
        .wished_constraints = cup_texts_new(),
        .torch_constraints = cup_texts_new(),
        .gpu_users = cup_texts_new(),
        .incidental = cup_texts_new(),
        .reasons = cup_texts_new(),
        .packages = cup_records_new(&cup_resolved_schema),
        .files =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)json_decref),
        .sources = cup_records_new(&cup_source_package_schema),
        .build_needs = cup_texts_new(),
        .tried = cup_texts_new(),
        .makers_wheels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .solution = cup_solution_new(),
        .removals = cup_texts_new(),
        .notes = cup_texts_new(),
        .conflicts = cup_texts_new(),
    };
    if (resolver->newest_cuda > 0)
        attempt->cuda = MIN(attempt->cuda, resolver->newest_cuda);
    CupPython *own = &attempt->machine.python;
    g_autofree char *own_series = cup_python_series(own);
    own->version =
        cup_equal(own_series, python) ? g_strdup(own->version) : cup_version_minor(python);
    own->free_threaded = g_str_has_suffix(python, "t");
    attempt->parts = cup_project_split(resolver->project, resolver->asked, &attempt->machine);
    return attempt;
}

void
cup_attempt_free(CupAttempt *attempt)
{
    GPtrArray *lists[] = {attempt->constraints,
                          attempt->overrides,
                          attempt->excluded,
                          attempt->unseen,
                          attempt->places,
                          attempt->builds,
                          attempt->preferences,
                          attempt->wished_requirements,
                          attempt->wished_constraints,
                          attempt->torch_constraints,
                          attempt->gpu_users,
                          attempt->incidental,
                          attempt->reasons,
                          attempt->packages,
                          attempt->removals,
                          attempt->sources,
                          attempt->build_needs,
                          attempt->tried,
                          attempt->notes,
                          attempt->conflicts};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_hash_table_unref(attempt->files);
    g_hash_table_unref(attempt->makers_wheels);
    cup_solution_free(attempt->solution);
    cup_project_parts_free(attempt->parts);
    g_clear_error(&attempt->error);
    g_free(attempt->machine.python.version);
    g_free(attempt->horizon);
    g_free(attempt->python);
    g_free(attempt);
}

CupRoundResult
cup_attempt_constrain(CupAttempt *attempt, const char *constraint, const char *reason)
{
    if (reason != NULL)
        cup_texts_add_once(attempt->reasons, reason);
    if (cup_texts_has(attempt->constraints, constraint))
        return CUP_ROUND_FAILED;
    cup_texts_add(attempt->constraints, constraint);
    g_ptr_array_set_size(attempt->builds, 0);
    return CUP_ROUND_CORRECTED;
}

CupRoundResult
cup_attempt_try_constraint(CupAttempt *attempt, const char *constraint, const char *reason)
{
    if (cup_texts_has(attempt->tried, constraint) ||
        cup_texts_has(attempt->constraints, constraint))
        return CUP_ROUND_PASSED;
    cup_texts_add(attempt->tried, constraint);
    cup_attempt_constrain(attempt, constraint, NULL);
    if (cup_attempt_resolves(attempt))
        cup_texts_add_once(attempt->reasons, reason);
    else
        g_ptr_array_remove_index(attempt->constraints, attempt->constraints->len - 1);
    return CUP_ROUND_CORRECTED;
}

CupRoundResult
cup_attempt_refuse(CupAttempt *attempt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(attempt->conflicts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return CUP_ROUND_FAILED;
}

static gboolean
put_off(CupAttempt *attempt, const char *pin)
{
    g_autofree char *name = g_strndup(pin, strcspn(pin, "="));
    if (cup_texts_has(attempt->excluded, name) ||
        cup_texts_has(attempt->resolver->project->only_binary, name))
        return FALSE;
    cup_texts_add(attempt->excluded, name);
    cup_texts_add(attempt->unseen, pin);
    return TRUE;
}

gboolean
cup_attempt_put_off_unbuilt(CupAttempt *attempt)
{
    g_autofree char *pin = cup_uv_unbuilt(attempt->error);
    if (pin == NULL || (attempt->resolver->may_build && !cup_attempt_take_unbuilt(attempt, pin)))
        return FALSE;
    cup_texts_add_once(cup_uv_known_unbuilt(attempt->resolver->uv, attempt->python), pin);
    return put_off(attempt, pin);
}

static gboolean
is_requested(const CupAttempt *attempt, const char *pin)
{
    g_autofree char *name = g_strndup(pin, strcspn(pin, "="));
    return cup_requirements_find(attempt->parts->others, name) != NULL;
}

void
cup_attempt_put_off_known(CupAttempt *attempt)
{
    const GPtrArray *known = cup_uv_known_unbuilt(attempt->resolver->uv, attempt->python);
    CUP_EACH (const char, pin, known)
        if (is_requested(attempt, pin))
            put_off(attempt, pin);
}

void
cup_attempt_recall_unbuilt(CupAttempt *attempt)
{
    for (guint i = attempt->unseen->len; i-- > 0;) {
        const char *pin = attempt->unseen->pdata[i];
        g_autofree char *name = g_strndup(pin, strcspn(pin, "="));
        if (is_requested(attempt, pin))
            continue;
        cup_attempt_prefer(attempt, pin);
        cup_attempt_unhide(attempt, name);
    }
}

void
cup_attempt_prefer(CupAttempt *attempt, const char *pin)
{
    gsize length = strcspn(pin, "=") + 1;
    for (guint i = attempt->preferences->len; i-- > 0;)
        if (strncmp(attempt->preferences->pdata[i], pin, length) == 0)
            g_ptr_array_remove_index_fast(attempt->preferences, i);
    cup_texts_add(attempt->preferences, pin);
}

CupRoundResult
cup_attempt_lower_cuda(CupAttempt *attempt, int cuda, const char *reason)
{
    if (reason != NULL)
        cup_texts_add_once(attempt->reasons, reason);
    if (cuda >= attempt->cuda)
        return CUP_ROUND_FAILED;
    attempt->cuda = cuda;
    g_ptr_array_set_size(attempt->torch_constraints, 0);
    g_ptr_array_set_size(attempt->builds, 0);
    g_ptr_array_set_size(attempt->wished_requirements, 0);
    return CUP_ROUND_CORRECTED;
}

gboolean
cup_attempt_concerns(const CupAttempt *attempt, const CupResolved *package)
{
    if (package->requested || !package->kept)
        return TRUE;
    CUP_EACH (const CupResolved, other, attempt->packages)
        if ((other->requested || !other->kept) &&
            cup_resolved_needs(attempt->packages, other, package))
            return TRUE;
    return FALSE;
}

CupWheelTarget
cup_attempt_target(const CupAttempt *attempt)
{
    return cup_wheel_target(&attempt->machine.system, &attempt->machine.python);
}
