/* Runs the rounds of each attempt, and tries the Pythons and the degrees of keeping in turn. */
#include "resolve/resolve.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "plan/envelope.h"
#include "probe/python/python.h"
#include "resolve/attempt.h"
#include "resolve/dates.h"
#include "resolve/pylock.h"

#define MOST_ROUNDS 100
#define OLDEST_PYTHON_MINOR 6

/* In order. The cheapest evidence comes first, and the requested packages before what they need. */
static CupRoundResult (*const judges[])(CupAttempt *attempt) = {
    cup_judge_lost_names,    cup_judge_gpu_use,          cup_judge_makers_wheels,
    cup_judge_platform,      cup_judge_requested_wheels, cup_judge_catalog_builds,
    cup_judge_lagging_torch, cup_judge_cuda_majors,      cup_judge_all_wheels,
    cup_judge_source_builds, cup_judge_shared_files,
};

static gboolean
has_error(const CupAttempt *attempt, CupUvErrorCode code)
{
    return g_error_matches(attempt->error, CUP_UV_ERROR, (int)code);
}

/* Some add-ons on PyPI require torch by the label that its build there goes without. */
static gboolean
accept_unlabelled_torch(CupAttempt *attempt)
{
    g_autofree char *version =
        cup_text_match(attempt->error->message, "depends on torch==([\\d.]+)\\+cu");
    g_autofree char *label =
        cup_text_match(attempt->error->message, "depends on torch==[\\d.]+\\+(cu\\d+)");
    const CupBuild *build = version != NULL ? cup_build_find("torch", version, NULL,
                                                             cup_attempt_target(attempt).platform)
                                            : NULL;
    if (build == NULL || !cup_equal(build->variant, label) || attempt->overrides->len > 0)
        return FALSE;
    cup_texts_addf(attempt->overrides, "torch==%s", version);
    return TRUE;
}

/* Returns whether another round is worth it. */
static gboolean
correct_after_error(CupAttempt *attempt)
{
    if (!has_error(attempt, CUP_UV_UNSATISFIABLE))
        return FALSE;
    if (attempt->torch_constraints->len > 0) {
        g_ptr_array_set_size(attempt->torch_constraints, 0);
        return TRUE;
    }
    if (attempt->wished_requirements->len + attempt->wished_constraints->len > 0) {
        g_ptr_array_set_size(attempt->wished_requirements, 0);
        g_ptr_array_set_size(attempt->wished_constraints, 0);
        g_ptr_array_set_size(attempt->builds, 0);
        attempt->wishes_failed = TRUE;
        return TRUE;
    }
    if (cup_attempt_offer_makers_wheels(attempt) || cup_attempt_offer_catalog_builds(attempt) ||
        accept_unlabelled_torch(attempt))
        return TRUE;
    return attempt->cuda > 0 && cup_attempt_renames(attempt, attempt->cuda - 1) &&
           cup_attempt_lower_cuda(attempt, attempt->cuda - 1, NULL) == CUP_ROUND_CORRECTED;
}

static gboolean
run(CupAttempt *attempt)
{
    const CupResolver *resolver = attempt->resolver;
    cup_attempt_begin_sources(attempt);
    if (resolver->preferences != NULL)
        cup_texts_add_all(attempt->preferences, resolver->preferences);
    cup_attempt_put_off_known(attempt);
    if (resolver->as_of != NULL && !cup_attempt_is_met(attempt)) {
        attempt->dated = cup_attempt_prefer_date(attempt, resolver->as_of);
        if (!attempt->dated && has_error(attempt, CUP_UV_UNSATISFIABLE) &&
            accept_unlabelled_torch(attempt))
            attempt->dated = cup_attempt_prefer_date(attempt, resolver->as_of);
        if (has_error(attempt, CUP_UV_UNREACHABLE))
            return FALSE;
    }
    cup_attempt_prefer_moved_on(attempt);
    guint dated_constraints = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (attempt->horizon != NULL && attempt->constraints->len != dated_constraints)
            cup_attempt_prefer_date(attempt, attempt->horizon);
        dated_constraints = attempt->constraints->len;
        g_ptr_array_set_size(attempt->notes, 0);
        g_ptr_array_set_size(attempt->removals, 0);
        g_clear_error(&attempt->error);
        cup_record_reset(&cup_solution_schema, attempt->solution);
        if (!cup_attempt_resolve(attempt, NULL)) {
            if (!correct_after_error(attempt))
                return FALSE;
            continue;
        }
        /* An old framework that has to move takes much else along, so it is judged first. */
        CupRoundResult result = resolver->as_of != NULL || resolver->preferences != NULL
                                    ? cup_judge_catalog_builds(attempt)
                                    : CUP_ROUND_PASSED;
        for (gsize i = 0; result == CUP_ROUND_PASSED && i < G_N_ELEMENTS(judges); i++)
            result = judges[i](attempt);
        if (result != CUP_ROUND_CORRECTED)
            return result == CUP_ROUND_PASSED;
    }
    cup_attempt_refuse(attempt, _("No set of packages was found in %d rounds."), MOST_ROUNDS);
    return FALSE;
}

/* Pins of the packages that would have to be built from an index's source archive. */
static GPtrArray *
source_pins(const CupAttempt *attempt)
{
    GPtrArray *pins = cup_texts_new();
    cup_texts_add_all(pins, attempt->unseen);
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (!package->kept && package->kind == CUP_FROM_INDEX && !cup_resolved_is_wheel(package))
            g_ptr_array_add(pins, cup_resolved_pin(package));
    return pins;
}

static guint
count_wheels(CupAttempt *attempt, const GPtrArray *pins, const char *python)
{
    CupUvQuestion question = {python, pins, .places = attempt->places};
    g_autoptr(json_t) entries = cup_uv_files(attempt->resolver->uv, &question, NULL);
    CupWheelTarget target = cup_attempt_target(attempt);
    target.python = python;
    target.free_threaded = FALSE;
    guint count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        count += cup_pylock_has_wheel(json_array_get(entries, i), &target);
    CUP_EACH (const char, pin, pins)
        count += cup_makers_have_wheel(attempt, pin, python);
    return MIN(count, pins->len);
}

/* Old pins often have wheels only for an old Python, and no longer compile with a new one. */
static CupAttempt *
avoid_builds(CupAttempt *attempt, const GPtrArray *pythons)
{
    g_autoptr(GPtrArray) sources = source_pins(attempt);
    const char *best = NULL;
    guint most = 0;
    CUP_EACH (const char, python, pythons) {
        guint count = most < sources->len && !g_str_equal(python, attempt->python)
                          ? count_wheels(attempt, sources, python)
                          : 0;
        best = count > most ? python : best;
        most = MAX(most, count);
    }
    if (best == NULL)
        return attempt;
    g_autoptr(CupAttempt) other =
        cup_attempt_new(attempt->resolver, attempt->installed, best, attempt->keeping);
    g_autoptr(GPtrArray) left = run(other) ? source_pins(other) : NULL;
    if (left == NULL || left->len >= sources->len)
        return attempt;
    cup_attempt_free(attempt);
    return g_steal_pointer(&other);
}

static gboolean
any_holds(const GPtrArray *texts, const char *word)
{
    CUP_EACH (const char, text, texts)
        if (strstr(text, word) != NULL)
            return TRUE;
    return FALSE;
}

static gboolean
failed_for_its_python(const CupAttempt *attempt)
{
    return any_holds(attempt->conflicts, "Python") || any_holds(attempt->reasons, "Python") ||
           (has_error(attempt, CUP_UV_UNSATISFIABLE) &&
            g_regex_match_simple("Python|usable wheels|no wheels", attempt->error->message,
                                 G_REGEX_RAW, 0));
}

/* The releases that a new GPU needs have dropped the old Pythons. NULL stands for any other. */
static gboolean
may_suit(const CupAttempt *failed, const char *python)
{
    return failed_for_its_python(failed) || any_holds(failed->parts->markers, "python") ||
           (failed->has_resolved && failed->dated && cup_python_is_retired(failed->python) &&
            (python == NULL || cup_version_compare(python, failed->python) > 0));
}

/* The further an attempt got, the more its failure says. */
static int
progress(const CupAttempt *failed)
{
    return 2 * failed->has_resolved + !failed_for_its_python(failed);
}

/* The other Pythons at hand are looked for only once the first will not do. */
static GPtrArray *
all_pythons(const CupResolver *resolver)
{
    CupRequest *request = resolver->request;
    g_autoptr(GPtrArray) at_hand =
        request->any_python && request->pythons->len == 0 && !resolver->environment->described
            ? cup_probe_pythons()
            : g_ptr_array_new();
    CUP_EACH (const CupPython, python, at_hand) {
        g_autofree char *series = cup_python_series(python);
        if (series != NULL)
            cup_texts_add_once(request->pythons, series);
    }
    GPtrArray *pythons =
        cup_envelope_pythons(resolver->machine, request, resolver->project->python);
    if (resolver->as_of != NULL)
        cup_pythons_sort_for_date(pythons, resolver->as_of);
    return pythons;
}

/* Returns the attempt that succeeded or else the one that got furthest. */
static CupAttempt *
try_pythons(const CupResolver *resolver, const GPtrArray *installed, CupKeeping keeping,
            gboolean *succeeded)
{
    g_autoptr(GPtrArray) pythons =
        resolver->project->python != NULL || resolver->as_of != NULL
            ? all_pythons(resolver)
            : cup_envelope_pythons(resolver->machine, resolver->request, NULL);
    CupAttempt *attempt = cup_attempt_new(resolver, installed, pythons->pdata[0], keeping);
    *succeeded = run(attempt);
    g_autoptr(GPtrArray) sources = source_pins(attempt);
    if (*succeeded ? sources->len == 0 : !may_suit(attempt, NULL))
        return attempt;
    g_autoptr(GPtrArray) others = all_pythons(resolver);
    CUP_EACH (const char, python, others) {
        if (*succeeded || g_str_equal(python, pythons->pdata[0]) || !may_suit(attempt, python))
            continue;
        g_autoptr(CupAttempt) other = cup_attempt_new(resolver, installed, python, keeping);
        cup_texts_add_all(other->gpu_users, attempt->gpu_users);
        *succeeded = run(other);
        gboolean is_last = !may_suit(other, NULL);
        if (*succeeded || progress(other) > progress(attempt)) {
            cup_attempt_free(attempt);
            attempt = g_steal_pointer(&other);
        }
        if (is_last)
            break;
    }
    return *succeeded ? avoid_builds(attempt, others) : attempt;
}

/* A package that is replaced may be needed by any other that is installed. */
static CupKeeping
first_keeping(const CupResolver *resolver, const GPtrArray *installed)
{
    gboolean replaces = resolver->project->upgrade;
    CUP_EACH (const CupPresent, one, installed)
        replaces |= one->broken;
    return replaces && installed->len > 0 ? CUP_KEEP_FRAMEWORKS : CUP_KEEP_ALL;
}

static GPtrArray *
read_installed(const CupResolver *resolver)
{
    if (resolver->request->new_environment)
        return cup_records_new(&cup_present_schema);
    return cup_present_read(&resolver->machine->python, resolver->request->broken);
}

static void
add_unseen(const CupAttempt *attempt, CupResolution *resolution)
{
    cup_texts_add_all(resolution->unseen, attempt->unseen);
    CUP_EACH (const CupRequirement, requirement, attempt->parts->others)
        if (!attempt->resolver->may_build && requirement->kind != CUP_FROM_INDEX &&
            requirement->kind != CUP_FROM_WHEEL && cup_known_folder(requirement) == NULL &&
            cup_attempt_installed_name(attempt, requirement) == NULL &&
            cup_requirement_may_apply(requirement, &attempt->machine))
            g_ptr_array_add(resolution->unseen, cup_requirement_line(requirement));
}

/* Only the pages of builds that were taken. */
static void
add_places(const CupAttempt *attempt, CupResolution *resolution)
{
    g_autoptr(GPtrArray) used = cup_texts_new();
    CUP_EACH (const CupChoice, choice, attempt->solution->choices)
        if (!choice->kept)
            cup_choice_add_places(choice, used);
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (!package->kept && cup_resolved_label(package) != NULL)
            cup_texts_addf(used, "torch:%s/%s", cup_resolved_label(package), package->name);
    CUP_EACH (const char, place, attempt->places)
        if (cup_texts_has(used, place))
            cup_texts_add(resolution->places, place);
}

static void
add_outgrown(CupAttempt *attempt, CupResolution *resolution)
{
    g_autoptr(GPtrArray) sources = source_pins(attempt);
    CUP_EACH (const char, pin, sources) {
        g_autoptr(GPtrArray) one = cup_texts_of(pin, NULL);
        gboolean has_wheel = FALSE;
        for (int minor = cup_version_part(attempt->python, 1) - 1;
             !has_wheel && minor >= OLDEST_PYTHON_MINOR; minor--) {
            g_autofree char *older = g_strdup_printf("3.%d", minor);
            has_wheel = count_wheels(attempt, one, older) > 0;
        }
        if (has_wheel)
            cup_texts_add(resolution->outgrown, pin);
    }
}

static void
take_result(CupAttempt *attempt, CupResolution *resolution)
{
    const CupResolver *resolver = attempt->resolver;
    if (attempt->dated) {
        resolution->as_of = g_strdup(resolver->as_of);
        resolution->as_of_reason = g_strdup(resolver->as_of_reason);
    } else if (resolver->as_of != NULL && !cup_attempt_is_met(attempt)) {
        cup_texts_addf(
            resolution->notes,
            _("The index shows no fitting releases as of %s, or gives no dates, so the date plays no part."),
            resolver->as_of);
    }
    resolution->horizon = g_strdup(attempt->horizon);
    if (resolver->preferences != NULL)
        add_outgrown(attempt, resolution);
    add_unseen(attempt, resolution);
    add_places(attempt, resolution);
    cup_texts_add_all(resolution->removals, attempt->removals);
    g_autoptr(GPtrArray) problems = cup_indexes_site_problems(attempt->resolver->indexes);
    CUP_EACH (const char, problem, problems)
        cup_texts_add_once(attempt->reasons, problem);
    CUP_EACH (const char, reason, attempt->reasons) {
        if (cup_texts_has(problems, reason))
            cup_texts_addf(resolution->notes,
                           _("%s The best build that your own index serves is taken."), reason);
        else if (resolver->preferences == NULL) /* else it is about a release that nobody named */
            cup_texts_add(resolution->notes, reason);
    }
    CUP_EACH (const char, note, attempt->notes)
        cup_texts_add_once(resolution->notes, note);
    cup_attempt_give_sources(attempt, resolution);
    while (attempt->packages->len > 0)
        g_ptr_array_add(resolution->packages, g_ptr_array_steal_index(attempt->packages, 0));
}

/* To uv a wrong address and a login page both look like a package that does not exist. */
static void
add_index_answer(const CupAttempt *attempt, GPtrArray *conflicts)
{
    g_autofree char *name = cup_text_match(
        attempt->error->message,
        "(?|([\\w.-]+) was not found in the package registry|there are no versions of ([\\w.-]+))");
    g_autoptr(GPtrArray) links = cup_records_new(&cup_link_schema);
    g_autoptr(GError) problem = NULL;
    if (name != NULL && attempt->resolver->indexes->folder == NULL &&
        !cup_indexes_read_package(attempt->resolver->indexes, name, links, &problem))
        cup_texts_addf(conflicts, _("The package index shows no page for %s (%s)."), name,
                       problem->message);
}

static void
take_failure(const CupAttempt *attempt, CupResolution *resolution)
{
    resolution->unreachable = has_error(attempt, CUP_UV_UNREACHABLE);
    if (!resolution->unreachable)
        cup_texts_add_all(resolution->conflicts, attempt->reasons);
    g_autoptr(GPtrArray) problems = cup_indexes_site_problems(attempt->resolver->indexes);
    CUP_EACH (const char, problem, problems)
        if (attempt->conflicts->len == 0 && !resolution->unreachable)
            cup_texts_add_once(resolution->conflicts, problem);
    cup_texts_add_all(resolution->conflicts, attempt->conflicts);
    if (attempt->error != NULL)
        cup_texts_add(resolution->conflicts, attempt->error->message);
    if (has_error(attempt, CUP_UV_UNSATISFIABLE))
        add_index_answer(attempt, resolution->conflicts);
    if (resolution->conflicts->len == 0)
        cup_texts_add(resolution->conflicts, _("No set of packages runs here."));
    CUP_EACH (const CupPresent, one, attempt->installed) {
        g_autofree char *pin = g_strconcat(one->name, "==", NULL);
        if (one->foreign && !one->broken && attempt->error != NULL &&
            strstr(attempt->error->message, pin) != NULL)
            cup_texts_addf(
                resolution->conflicts,
                _("The installed %s %s stays, since no index could give it back. To replace it, name it and add --force-reinstall."),
                one->name, one->version);
    }
}

char *
cup_resolve_date_of_pins(const CupResolver *resolver, char **reason)
{
    g_autoptr(GPtrArray) installed = read_installed(resolver);
    CupRequest any = *resolver->request;
    any.any_python = TRUE;
    g_autoptr(GPtrArray) pythons = cup_envelope_pythons(resolver->machine, &any, NULL);
    g_autoptr(CupAttempt) attempt =
        cup_attempt_new(resolver, installed, pythons->pdata[0], first_keeping(resolver, installed));
    return cup_attempt_is_met(attempt) ? NULL : cup_date_of_pins(attempt, pythons, reason);
}

/* PyG's pages may have no wheel for this torch, or be out of reach. NULL if compiling is no help.
 */
static CupResolution *
resolve_with_extensions_compiled(const CupAttempt *failed, CupSolution **solution)
{
    gboolean has_extension = FALSE;
    g_autoptr(GPtrArray) specs = cup_specs_parse(failed->parts->specs, NULL);
    CUP_EACH (const CupSpec, spec, specs)
        has_extension |= cup_package_has_role(spec->name, "extension");
    if (!has_extension || has_error(failed, CUP_UV_UNREACHABLE) || failed->resolver->all_wheels ||
        failed->resolver->environment->from != NULL)
        return NULL;
    CupResolver compiling = *failed->resolver;
    compiling.compiles_extensions = TRUE;
    g_autoptr(CupResolution) resolution = cup_resolve(&compiling, solution);
    if (resolution->conflicts->len > 0)
        return NULL;
    cup_texts_add(
        resolution->notes,
        _("No wheel of PyG's that fits could be had, so its extensions are compiled here."));
    return g_steal_pointer(&resolution);
}

CupResolution *
cup_resolve(const CupResolver *resolver, CupSolution **solution)
{
    g_autoptr(GPtrArray) installed = read_installed(resolver);
    g_autoptr(CupAttempt) attempt = NULL;
    gboolean succeeded = FALSE;
    for (CupKeeping keeping = first_keeping(resolver, installed);; keeping++) {
        g_clear_pointer(&attempt, cup_attempt_free);
        attempt = try_pythons(resolver, installed, keeping, &succeeded);
        if (succeeded || installed->len == 0 || keeping == CUP_KEEP_FOREIGN ||
            has_error(attempt, CUP_UV_UNREACHABLE))
            break;
    }
    CupResolution *compiled =
        succeeded ? NULL : resolve_with_extensions_compiled(attempt, solution);
    if (compiled != NULL)
        return compiled;
    CupResolution *resolution = cup_resolution_new();
    resolution->python = g_strdup(attempt->python);
    if (succeeded) {
        take_result(attempt, resolution);
        *solution = cup_record_copy(&cup_solution_schema, attempt->solution);
    } else {
        take_failure(attempt, resolution);
    }
    return resolution;
}

void
cup_resolve_kept_files(const CupResolver *resolver, CupResolution *resolution,
                       const GPtrArray *names)
{
    g_autoptr(GPtrArray) installed = read_installed(resolver);
    g_autoptr(CupAttempt) attempt =
        cup_attempt_new(resolver, installed, resolution->python, CUP_KEEP_ALL);
    g_autoptr(GPtrArray) pins = cup_texts_new();
    CUP_EACH (const char, name, names) {
        const CupResolved *package = cup_resolved_find(resolution->packages, name);
        const CupPresent *one = cup_present_find(installed, name);
        if (one != NULL && !one->foreign && cup_resolved_label(package) == NULL)
            g_ptr_array_add(pins, cup_resolved_pin(package));
    }
    CupUvQuestion question = {resolution->python, pins};
    g_autoptr(json_t) entries = pins->len > 0 ? cup_uv_files(resolver->uv, &question, NULL) : NULL;
    CupWheelTarget target = cup_attempt_target(attempt);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        CupResolved *package = cup_resolved_find(resolution->packages,
                                                 json_string_value(json_object_get(entry, "name")));
        if (package != NULL)
            cup_pylock_choose(entry, &target, NULL, package);
    }
}
