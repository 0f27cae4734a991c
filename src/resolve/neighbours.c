/* Judges how the packages of one resolution get on with each other, and with those installed. */
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "plan/envelope.h"
#include "resolve/attempt.h"

static int
cuda_of(const char *name, const char *version)
{
    return name != NULL ? cup_nvidia_wheel_cuda(name, version) : 0;
}

static gboolean
needs_gpu_package(const CupAttempt *attempt, const CupResolved *package)
{
    CUP_EACH (const CupResolved, other, attempt->packages)
        if (other != package && other->name != NULL &&
            (cup_is_python_package(other->name) || cup_package_is_nvidia(other->name)) &&
            cup_resolved_needs(attempt->packages, package, other))
            return TRUE;
    return FALSE;
}

static gboolean
has_wheels_only_for_linux(const CupAttempt *attempt, const CupResolved *package)
{
    g_autoptr(GPtrArray) links = cup_records_new(&cup_link_schema);
    cup_indexes_read_package(attempt->resolver->indexes, package->name, links, NULL);
    CupWheelTarget here = {cup_attempt_target(attempt).platform}, on_linux = {CUP_LINUX_X86_64};
    gboolean any = FALSE;
    CUP_EACH (const CupLink, link, links) {
        g_autoptr(CupWheel) wheel = cup_wheel_parse(link->name);
        if (wheel == NULL || !cup_equal(wheel->version, package->version))
            continue;
        if (cup_wheel_fit(wheel, &here) == CUP_WHEEL_FITS)
            return FALSE;
        any |= cup_wheel_fit(wheel, &on_linux) == CUP_WHEEL_FITS;
    }
    return any;
}

/* uv would take the source archive, which compiles for an hour and then fails. */
CupRoundResult
cup_judge_platform(CupAttempt *attempt)
{
    if (cup_attempt_target(attempt).platform != CUP_WINDOWS_X86_64)
        return CUP_ROUND_PASSED;
    if (cup_attempt_find_files(attempt, TRUE) != CUP_ROUND_PASSED)
        return CUP_ROUND_FAILED;
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (package->requested && package->line == NULL && package->file != NULL &&
            !cup_resolved_is_wheel(package) && needs_gpu_package(attempt, package) &&
            !cup_texts_has(attempt->resolver->project->no_binary, package->name) &&
            has_wheels_only_for_linux(attempt, package))
            return cup_attempt_refuse(
                attempt,
                _("%s %s is made only for Linux. On Windows, install it inside WSL 2. To try compiling it all the same, add --no-binary %s."),
                package->name, package->version, package->name);
    return CUP_ROUND_PASSED;
}

/* Once the GPU packages that it needs are ruled out, uv would go back to a release from before it
 * needed any. That one imports, and does none of what it was wanted for. */
CupRoundResult
cup_judge_gpu_use(CupAttempt *attempt)
{
    CUP_EACH (CupResolved, package, attempt->packages) {
        if (!package->requested || package->name == NULL || package->kept ||
            package->line != NULL || cup_is_python_package(package->name))
            continue;
        if (needs_gpu_package(attempt, package)) {
            cup_texts_add_once(attempt->gpu_users, package->name);
        } else if (cup_texts_has(attempt->gpu_users, package->name)) {
            if (cup_attempt_find_files(attempt, TRUE) != CUP_ROUND_PASSED)
                return CUP_ROUND_FAILED;
            g_autoptr(CupWheelEvidence) evidence =
                cup_resolved_is_wheel(package) ? cup_attempt_examine(attempt, package) : NULL;
            if (evidence == NULL || evidence->fact.state != CUP_KNOWN || evidence->uses_gpu)
                continue;
            /* Its distribution for the CUDA before may fit. */
            if (attempt->cuda > 0 && cup_name_cuda(package->name) == attempt->cuda &&
                cup_attempt_renames(attempt, attempt->cuda - 1))
                return cup_attempt_lower_cuda(attempt, attempt->cuda - 1, NULL);
            return cup_attempt_refuse(
                attempt, _("That leaves only %s %s, which is too old to use a GPU at all."),
                package->name, package->version);
        }
    }
    return CUP_ROUND_PASSED;
}

static gboolean
is_runtime_library(const char *name)
{
    g_autofree char *stem = cup_text_match(name, "\\A(.+)-cu\\d\\d\\z");
    return stem != NULL && cup_table_find("cuda-libraries", "wheel", stem) != NULL;
}

/* Some packages bring their libraries for each version of CUDA, and pick one when they run. */
static gboolean
has_twin_that_runs(const CupAttempt *attempt, const CupResolved *package)
{
    g_autofree char *stem = cup_text_match(package->name, "\\A(.+-cu)\\d\\d\\z");
    g_autofree char *twin = stem != NULL ? g_strdup_printf("%s%d", stem, attempt->cuda) : NULL;
    return twin != NULL && !is_runtime_library(package->name) &&
           cup_resolved_find(attempt->packages, twin) != NULL;
}

CupRoundResult
cup_judge_cuda_majors(CupAttempt *attempt)
{
    if (attempt->cuda == 0)
        return CUP_ROUND_PASSED;
    /* `cupy` beside a torch for CUDA 12 is cupy-cuda12x, whatever the driver could run. */
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    int torchs = torch != NULL ? cup_version_part(torch->cuda, 0) : 0;
    if (torchs > 0 && torchs < attempt->cuda && cup_attempt_renames(attempt, torchs))
        return cup_attempt_lower_cuda(attempt, torchs, NULL);

    CUP_EACH (const CupResolved, package, attempt->packages) {
        int cuda = cuda_of(package->name, package->version);
        if (cuda == 0 || !cup_attempt_concerns(attempt, package))
            continue;
        if (cuda > attempt->cuda && !has_twin_that_runs(attempt, package)) {
            const char *asker =
                package->required_by->len > 0 ? package->required_by->pdata[0] : NULL;
            const CupResolved *above = cup_resolved_find(attempt->packages, asker);
            above = above != NULL ? above : package;
            if (attempt->reasons->len == 0)
                cup_texts_addf(
                    attempt->reasons,
                    _("%s %s needs CUDA %d, and CUDA %d is the newest that can be used here."),
                    above->name, above->version, cuda, attempt->cuda);
            /* The ceilings name only the toolkit's own libraries. */
            g_autofree char *ceiling = g_strconcat(package->name, "<0", NULL);
            if (attempt->ceilings)
                return package->requested ? CUP_ROUND_FAILED
                                          : cup_attempt_constrain(attempt, ceiling, NULL);
            attempt->ceilings = TRUE;
            g_ptr_array_set_size(attempt->builds, 0);
            return CUP_ROUND_CORRECTED;
        }
        g_autofree char *cudnn = cup_envelope_cudnn(&attempt->machine, cuda);
        gsize length = strlen(package->name);
        if (cudnn != NULL && !package->kept && !attempt->wishes_failed &&
            g_str_has_prefix(cudnn, package->name) && cudnn[length] == '<' &&
            cup_version_compare(package->version, cudnn + length + 1) >= 0 &&
            !cup_texts_has(attempt->wished_constraints, cudnn)) {
            cup_texts_add(attempt->wished_constraints, cudnn);
            return CUP_ROUND_CORRECTED;
        }
    }
    return CUP_ROUND_PASSED;
}

static gboolean
are_rivals(const GPtrArray *patterns, const char *name, const char *other)
{
    CUP_EACH (const char, pattern, patterns)
        if (other != NULL && !g_str_equal(name, other) && g_pattern_match_simple(pattern, other))
            return TRUE;
    return FALSE;
}

/* Two of NVIDIA's libraries for different CUDAs overwrite each other only in one major version. */
static gboolean
share_sonames(const CupResolved *library, const char *other_version)
{
    return cup_version_part(library->version, 0) == cup_version_part(other_version, 0);
}

/* Where a framework had to move on for the GPU, a package for the older CUDA follows it if it may.
 */
static gboolean
move_laggard(CupAttempt *attempt, int cuda)
{
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (!package->requested || package->line != NULL || cup_is_python_package(package->name) ||
            cup_version_part(package->cuda, 0) != cuda)
            continue;
        g_autofree char *reason = g_strdup_printf(_("%s %s is built for CUDA %d."), package->name,
                                                  package->version, cuda);
        g_autofree char *later = g_strconcat(">", package->version, NULL);
        g_autofree char *constraint = g_strconcat(package->name, later, NULL);
        g_autoptr(CupResolved) newer = cup_attempt_newest_wheel(attempt, package->name, later);
        cup_texts_add_once(attempt->reasons, reason);
        if (newer == NULL ||
            cup_attempt_constrain(attempt, constraint, NULL) != CUP_ROUND_CORRECTED)
            continue;
        g_ptr_array_set_size(attempt->wished_requirements, 0);
        return TRUE;
    }
    return FALSE;
}

static CupRoundResult
judge_nvidia_pair(CupAttempt *attempt, const CupResolved *package, const char *other,
                  const char *other_version)
{
    if (!share_sonames(package, other_version))
        return CUP_ROUND_PASSED;
    g_autofree char *reason = g_strdup_printf(
        _("%s and %s would overwrite each other's files, so all must use one version of CUDA."),
        package->name, other);
    int lower = MIN(cuda_of(package->name, package->version), cuda_of(other, other_version));
    if (attempt->horizon != NULL && move_laggard(attempt, lower))
        return CUP_ROUND_CORRECTED;
    return cup_attempt_lower_cuda(attempt, lower, reason);
}

static CupRoundResult
leave_out(CupAttempt *attempt, const char *gone, const char *stays)
{
    if (cup_texts_has(attempt->excluded, gone))
        return CUP_ROUND_PASSED;
    cup_texts_add(attempt->excluded, gone);
    cup_texts_addf(attempt->reasons,
                   _("%s is left out: %s has the same files, and takes its place."), gone, stays);
    return CUP_ROUND_CORRECTED;
}

/* Whether an installed build for the GPU can stand in for one for the CPU that nobody named. */
static gboolean
serves_instead(const CupAttempt *attempt, const CupPresent *rival, const CupResolved *package)
{
    const CupPackage *there =
        cup_python_package(&attempt->machine.python, cup_distribution_package(rival->name));
    return !package->requested && !package->uses_gpu && !package->kept && !rival->broken &&
           there != NULL && cup_equal(there->distribution, rival->name) &&
           (there->uses_gpu || there->cuda != NULL);
}

/* The one that was asked for stays, or else the one that uses the GPU. */
static CupRoundResult
leave_one_out(CupAttempt *attempt, const CupResolved *a, const CupResolved *b)
{
    gboolean a_stays = a->requested != b->requested ? a->requested
                       : a->uses_gpu != b->uses_gpu ? a->uses_gpu
                                                    : !a->kept;
    return a_stays ? leave_out(attempt, b->name, a->name) : leave_out(attempt, a->name, b->name);
}

static gboolean
gives_way_to_a_rival(const CupAttempt *attempt, const CupPresent *one)
{
    g_autoptr(GPtrArray) patterns = cup_package_rivals(one->name);
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (are_rivals(patterns, one->name, package->name))
            return TRUE;
    return FALSE;
}

/* Whether an installed package that stays may need it. */
static gboolean
is_still_needed(const CupAttempt *attempt, const CupPresent *library)
{
    CUP_EACH (const CupPresent, one, attempt->installed) {
        const CupResolved *now = cup_resolved_find(attempt->packages, one->name);
        if (now == NULL && !one->broken && !cup_package_is_nvidia(one->name) &&
            cup_present_requires(one, library->name) && !gives_way_to_a_rival(attempt, one))
            return TRUE;
    }
    return FALSE;
}

static CupRoundResult
judge_rivals_of(CupAttempt *attempt, CupResolved *package)
{
    g_autoptr(GPtrArray) patterns = cup_package_rivals(package->name);
    gboolean is_library = cuda_of(package->name, package->version) > 0;
    if (is_runtime_library(package->name))
        cup_texts_addf(patterns, "%.*s??", (int)strlen(package->name) - 2, package->name);
    if (patterns->len == 0 || !cup_attempt_concerns(attempt, package))
        return CUP_ROUND_PASSED;
    CupRoundResult result = CUP_ROUND_PASSED;
    CUP_EACH (const CupResolved, other, attempt->packages)
        if (result == CUP_ROUND_PASSED && are_rivals(patterns, package->name, other->name) &&
            !attempt->resolver->project->no_deps)
            result = is_library ? judge_nvidia_pair(attempt, package, other->name, other->version)
                                : leave_one_out(attempt, package, other);
    CUP_EACH (const CupPresent, other, attempt->installed) {
        if (result != CUP_ROUND_PASSED || !are_rivals(patterns, package->name, other->name) ||
            cup_resolved_find(attempt->packages, other->name) != NULL ||
            (is_library && !share_sonames(package, other->version)))
            continue;
        if (is_library && is_still_needed(attempt, other)) {
            result = judge_nvidia_pair(attempt, package, other->name, other->version);
        } else if (!is_library && serves_instead(attempt, other, package)) {
            result = leave_out(attempt, package->name, other->name);
        } else if (other->foreign) {
            result = cup_attempt_refuse(
                attempt,
                _("%s would overwrite the files of %s, which no index could give back. Uninstall that first."),
                package->name, other->name);
        } else {
            /* Removing it takes the shared files along, so those are written again. */
            cup_texts_add_once(attempt->removals, other->name);
            if (package->kept)
                cup_set(&package->replaces, package->version);
            package->kept = FALSE;
        }
    }
    return result;
}

CupRoundResult
cup_judge_shared_files(CupAttempt *attempt)
{
    CupRoundResult result = CUP_ROUND_PASSED;
    CUP_EACH (CupResolved, package, attempt->packages)
        if (result == CUP_ROUND_PASSED && package->name != NULL)
            result = judge_rivals_of(attempt, package);
    return result == CUP_ROUND_PASSED ? cup_attempt_find_files(attempt, FALSE) : result;
}
