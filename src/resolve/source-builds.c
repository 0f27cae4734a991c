/* Judges the packages that cudaup builds: which torch and NumPy they need, what they are built for,
 * and whether the cache has that build. */
#include "base/table.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "resolve/attempt.h"
#include "resolve/dates.h"

static gboolean
compiles_kernels(const CupAttempt *attempt, const CupSourcePackage *source)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    return source->needs.kernels != CUP_KERNELS_NONE && attempt->cuda > 0 &&
           !(source->needs.uses_torch && torch != NULL &&
             cup_equal(cup_resolved_label(torch), "cpu"));
}

static CupRoundResult
judge_gpus(CupAttempt *attempt, const CupSourcePackage *source)
{
    int lowest = source->name != NULL ? cup_package_min_sm(source->name) : 0;
    CUP_EACH (const CupGpu, gpu, attempt->machine.gpus)
        if (gpu->sm > 0 && gpu->sm < lowest)
            return cup_attempt_refuse(
                attempt,
                _("%s needs a GPU of sm_%d or newer, and this one is sm_%d, so whatever uses it will fail."),
                source->name, lowest, gpu->sm);
    return CUP_ROUND_PASSED;
}

/* It is compiled against the very torch and NumPy that it will run with. */
static CupRoundResult
require(CupAttempt *attempt, const char *name)
{
    if (cup_resolved_find(attempt->packages, name) != NULL ||
        cup_texts_has(attempt->build_needs, name) ||
        (attempt->resolver->project->no_deps && cup_present_find(attempt->installed, name) == NULL))
        return CUP_ROUND_PASSED;
    cup_texts_add(attempt->build_needs, name);
    return CUP_ROUND_CORRECTED;
}

/* An extension is tied to its torch, so another release's wheel is no way round compiling it. */
static void
find_next_wheel(CupAttempt *attempt, CupSourcePackage *source)
{
    if (source->kind != CUP_FROM_INDEX || !source->pending || source->needs.uses_torch ||
        source->needs.kernels != CUP_KERNELS_NONE || attempt->resolver->project->no_binary->len > 0)
        return;
    g_autoptr(CupResolved) wheel = cup_attempt_next_wheel(attempt, source->name, source->version);
    if (wheel != NULL && cup_resolved_is_compiled_wheel(wheel))
        cup_set(&source->next_wheel, wheel->version);
}

/* Tries a later release, once. Unless the round passes, `source` is freed. */
static CupRoundResult
move_on(CupAttempt *attempt, CupSourcePackage *source, const char *release, const char *reason)
{
    g_autofree char *constraint = g_strconcat(source->name, ">=", release, NULL);
    if (cup_texts_has(attempt->tried, constraint) ||
        cup_texts_has(attempt->constraints, constraint))
        return CUP_ROUND_PASSED;
    g_autofree char *own = g_strconcat(source->name, "==", source->version, NULL);
    g_autofree char *pin = g_strconcat(source->name, "==", release, NULL);
    cup_attempt_unhide(attempt, source->name);
    g_hash_table_remove(attempt->makers_wheels, source->name);
    g_ptr_array_remove(attempt->sources, source);
    cup_attempt_prefer(attempt, pin);
    CupRoundResult result = cup_attempt_try_constraint(attempt, constraint, reason);
    if (!cup_texts_has(attempt->constraints, constraint))
        cup_attempt_prefer(attempt, own);
    return result;
}

/* Compiling may take libraries that the system lacks, so a release that only a date chose gives way
 * to the next one that comes compiled. */
static CupRoundResult
prefer_next_wheel(CupAttempt *attempt, CupSourcePackage *source)
{
    find_next_wheel(attempt, source);
    if (source->next_wheel == NULL || !source->pending || !attempt->dated)
        return CUP_ROUND_PASSED;
    g_autofree char *reason =
        g_strdup_printf(_("%s %s has no wheel for this machine, so %s is taken."), source->name,
                        source->version, source->next_wheel);
    return move_on(attempt, source, source->next_wheel, reason);
}

/* An extension's code counts on the headers of the torch and the toolkit of its time, so a release
 * that is only preferred gives way to the one that was written for this torch. */
static CupRoundResult
follow_torch(CupAttempt *attempt, CupSourcePackage *source)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    if (source->kind != CUP_FROM_INDEX || !source->pending || torch == NULL)
        return CUP_ROUND_PASSED;
    cup_take(&source->release_for_torch, cup_attempt_release_for_torch(attempt, source, torch));
    if (source->release_for_torch == NULL ||
        (!attempt->dated && attempt->resolver->preferences == NULL))
        return CUP_ROUND_PASSED;
    g_autofree char *reason =
        g_strdup_printf(_("%s %s is older than torch %s, so %s is taken."), source->name,
                        source->version, torch->version, source->release_for_torch);
    return move_on(attempt, source, source->release_for_torch, reason);
}

/* NULL unless this torch refuses that standard. */
static const char *
torch_refusing(int standard, const CupResolved *torch)
{
    g_autofree char *text = g_strdup_printf("%d", standard);
    const CupRow *row = cup_table_find("torch-standards", "standard", text);
    const char *first = row != NULL ? cup_row_text(row, "refused_from") : NULL;
    return first != NULL && cup_version_compare(torch->version, first) >= 0 ? first : NULL;
}

/* PyG's own builds show how far its extensions are known to work. */
static const char *
newest_proven_torch(const CupAttempt *attempt, const char *name)
{
    const char *newest = NULL;
    if (!cup_package_has_role(name, "extension"))
        return NULL;
    const GPtrArray *builds = cup_builds(name, cup_attempt_target(attempt).platform);
    CUP_EACH (const CupBuild, build, builds) {
        const char *torch = build->label != NULL ? cup_label_torch(build->label) : NULL;
        newest = cup_version_compare(torch, newest) > 0 ? torch : newest;
    }
    return newest;
}

/* A script that names several standards may choose by torch's version, or by the platform. So the
 * newest of them binds, and beyond the oldest the torch of its own time is the safer one. */
static CupRoundResult
judge_torch(CupAttempt *attempt, const CupSourcePackage *source)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    if (torch == NULL)
        return require(attempt, "torch");
    const char *first = torch_refusing(source->needs.newest_standard, torch);
    if (first != NULL) {
        g_autofree char *constraint = g_strconcat("torch<", first, NULL);
        g_autofree char *reason = g_strdup_printf(
            _("%s is compiled as C++%d, which the headers of torch %s and later refuse."),
            cup_source_title(source), source->needs.newest_standard, first);
        return cup_attempt_constrain(attempt, constraint, reason);
    }
    const char *then = source->date != NULL && torch_refusing(source->needs.oldest_standard, torch)
                           ? cup_torch_current_on(source->date)
                           : newest_proven_torch(attempt, source->name);
    if (torch->kept || then == NULL || cup_version_within(torch->version, then) ||
        cup_version_compare(torch->version, then) < 0)
        return CUP_ROUND_PASSED;
    g_autofree char *spec = g_strconcat("torch<=", then, ".99", NULL);
    g_autofree char *reason = g_strdup_printf(_("%s is compiled here, with the torch of its time."),
                                              cup_source_title(source));
    return cup_attempt_can_have(attempt, spec) ? cup_attempt_try_constraint(attempt, spec, reason)
                                               : CUP_ROUND_PASSED;
}

/* No tool from before a Python's first year runs on it. 3.9 came out in October 2020, and one more
 * has come each year. */
static char *
first_day_of_tools(const CupAttempt *attempt, const CupSourcePackage *source)
{
    int year = MAX(2012 + cup_version_part(attempt->python, 1), 2020);
    /* setuptools then learnt editable builds, and to build outside the folder. */
    if (source->kind == CUP_FROM_FOLDER)
        year = MAX(year, 2023);
    return g_strdup_printf("%d-01-01", year);
}

static void
settle_date(const CupAttempt *attempt, CupSourcePackage *source)
{
    g_autofree char *first = first_day_of_tools(attempt, source);
    const char *floors[] = {first,
                            source->torch != NULL ? cup_torch_release_date(source->torch) : NULL};
    for (gsize i = 0; source->date != NULL && i < G_N_ELEMENTS(floors); i++)
        if (floors[i] != NULL && strcmp(source->date, floors[i]) < 0)
            cup_set(&source->date, floors[i]);
}

/* A new major version of NumPy changes its C interface. */
static CupRoundResult
judge_numpy(CupAttempt *attempt, const CupSourcePackage *source)
{
    const CupResolved *numpy = cup_resolved_find(attempt->packages, "numpy");
    if (numpy == NULL)
        return require(attempt, "numpy");
    g_autofree char *first = first_day_of_tools(attempt, source);
    g_autofree char *option = g_strconcat(
        "--exclude-newer=", g_strcmp0(source->date, first) > 0 ? source->date : first, NULL);
    if (numpy->kept || source->date == NULL || cup_texts_has(attempt->tried, option))
        return CUP_ROUND_PASSED;
    cup_texts_add(attempt->tried, option);
    g_autoptr(GPtrArray) lines = cup_texts_of("numpy", NULL);
    g_autoptr(GPtrArray) options = cup_texts_of(option, "--only-binary=numpy", NULL);
    CupUvQuestion question = {attempt->python, lines, .options = options};
    g_autoptr(json_t) entries = cup_uv_files(attempt->resolver->uv, &question, NULL);
    const char *then = json_string_value(json_object_get(json_array_get(entries, 0), "version"));
    if (then == NULL || cup_version_part(then, 0) >= cup_version_part(numpy->version, 0))
        return CUP_ROUND_PASSED;
    g_autofree char *constraint = g_strdup_printf("numpy<%d", cup_version_part(then, 0) + 1);
    g_autofree char *reason = g_strdup_printf(_("%s is compiled here, with the NumPy of its time."),
                                              cup_source_title(source));
    return cup_attempt_try_constraint(attempt, constraint, reason);
}

static char *
cuda_of_torch(const CupAttempt *attempt, const CupResolved *torch)
{
    const CupChoice *choice = cup_solution_choice(attempt->solution, "torch");
    const CupPackage *installed = cup_python_package(&attempt->machine.python, "torch");
    const CupResolved *runtime = cup_resolved_find(attempt->packages, "nvidia-cuda-runtime");
    const char *cuda = torch->kept && installed != NULL ? installed->cuda
                       : choice != NULL                 ? choice->cuda
                       : cup_resolved_label(torch) ? cup_variant_cuda(cup_resolved_label(torch))
                       : runtime != NULL           ? runtime->version
                                                   : NULL;
    return cuda != NULL ? cup_version_minor(cuda) : g_strdup(torch->cuda);
}

static void
settle_target(const CupAttempt *attempt, CupSourcePackage *source)
{
    const CupResolved *torch =
        source->needs.uses_torch ? cup_resolved_find(attempt->packages, "torch") : NULL;
    const CupResolved *numpy =
        source->needs.uses_numpy ? cup_resolved_find(attempt->packages, "numpy") : NULL;
    const CupSystem *system = &attempt->machine.system;
    /* A home folder may be shared by the unlike machines of a cluster. */
    cup_take(&source->python,
             g_strdup_printf("%s %s %s numpy%d", attempt->python,
                             cup_platform_names[system->platform],
                             system->glibc ? system->glibc : "-",
                             numpy != NULL ? cup_version_part(numpy->version, 0) : 0));
    cup_set(&source->torch, torch != NULL ? torch->version : NULL);
    cup_take(&source->cuda, !compiles_kernels(attempt, source) ? NULL
                            : torch != NULL                    ? cuda_of_torch(attempt, torch)
                                            : g_strdup_printf("%d", attempt->cuda));
    cup_source_aim(source, &attempt->machine);
}

static void
take_settings(const CupAttempt *attempt, CupSourcePackage *source)
{
    const CupProject *project = attempt->resolver->project;
    g_ptr_array_set_size(source->settings, 0);
    cup_texts_add_all(source->settings, project->config_settings);
    CUP_EACH (const CupRequirement, requirement, project->requirements)
        if (source->kind == CUP_FROM_INDEX ? cup_equal(requirement->name, source->name)
                                           : cup_equal(requirement->address, source->address))
            cup_texts_add_all(source->settings, requirement->config_settings);
    g_ptr_array_set_size(source->tool_constraints, 0);
    CUP_EACH (const CupRequirement, constraint, project->build_constraints)
        g_ptr_array_add(source->tool_constraints, cup_requirement_line(constraint));
}

/* Returns whether uv must now see another wheel of it. */
static gboolean
look_for_build(CupAttempt *attempt, CupSourcePackage *source)
{
    g_autofree char *before = cup_source_stand_in(source);
    gboolean is_renewed = attempt->resolver->project->reinstall && !attempt->resolver->may_build;
    g_autofree char *wheel = is_renewed ? NULL : cup_source_cached_wheel(source);
    if (source->kind == CUP_FROM_INDEX && source->installed != NULL &&
        cup_equal(wheel, source->wheel))
        return FALSE;
    gboolean may_stay =
        !is_renewed && source->kind != CUP_FROM_INDEX && (wheel != NULL || !source->editable);
    cup_take(&source->installed, may_stay ? cup_attempt_installed_build(attempt, source) : NULL);
    source->pending = wheel == NULL && source->installed == NULL;
    if (wheel != NULL)
        cup_set(&source->wheel, wheel);
    g_autoptr(CupWheel) built = source->wheel != NULL ? cup_wheel_parse(source->wheel) : NULL;
    if (built != NULL || source->installed != NULL) {
        cup_set(&source->name, built != NULL ? built->name : source->installed);
        cup_attempt_unhide(attempt, source->name);
    }
    g_autofree char *now = cup_source_stand_in(source);
    return !cup_equal(before, now);
}

CupRoundResult
cup_judge_source_builds(CupAttempt *attempt)
{
    if (cup_attempt_find_archives(attempt) != CUP_ROUND_PASSED)
        return CUP_ROUND_FAILED;
    CUP_EACH (CupSourcePackage, source, attempt->sources) {
        CupRoundResult result = judge_gpus(attempt, source);
        if (result == CUP_ROUND_PASSED)
            result = prefer_next_wheel(attempt, source);
        if (result == CUP_ROUND_PASSED && source->needs.uses_torch)
            result = judge_torch(attempt, source);
        if (result == CUP_ROUND_PASSED && source->needs.uses_torch)
            result = follow_torch(attempt, source);
        if (result == CUP_ROUND_PASSED && source->needs.uses_numpy)
            result = judge_numpy(attempt, source);
        if (result != CUP_ROUND_PASSED)
            return result;
    }
    gboolean again = FALSE;
    CUP_EACH (CupSourcePackage, source, attempt->sources) {
        settle_target(attempt, source);
        settle_date(attempt, source);
        take_settings(attempt, source);
        again |= look_for_build(attempt, source);
    }
    return again ? CUP_ROUND_CORRECTED : CUP_ROUND_PASSED;
}
