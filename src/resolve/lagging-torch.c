/* torch pins NVIDIA's wheels, and other packages take the newest of them. uv may settle that by
 * going back to a torch for an older CUDA, whose wheels have other names. All else would then have
 * to follow it there, though a later torch fits. */
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "resolve/attempt.h"

/* The newest CUDA among NVIDIA's wheels that can be used here, or 0. */
static int
newest_cuda(const CupAttempt *attempt)
{
    int newest = 0;
    CUP_EACH (const CupResolved, package, attempt->packages) {
        int cuda = package->name != NULL && !package->kept
                       ? cup_nvidia_wheel_cuda(package->name, package->version)
                       : 0;
        newest = cuda <= attempt->cuda ? MAX(newest, cuda) : newest;
    }
    return newest;
}

/* The last release of each series whose build on the default index is for that CUDA, newest first.
 */
static GPtrArray *
releases_for(const CupAttempt *attempt, int cuda)
{
    GPtrArray *releases = cup_texts_new();
    g_autofree char *series = NULL;
    const GPtrArray *builds = cup_builds("torch", cup_attempt_target(attempt).platform);
    CUP_EACH (const CupBuild, build, builds) {
        if (build->source != CUP_SOURCE_PYPI || cup_version_part(build->cuda, 0) != cuda ||
            (series != NULL && cup_version_within(build->version, series)))
            continue;
        cup_take(&series, cup_version_minor(build->version));
        cup_texts_add(releases, build->version);
    }
    return releases;
}

/* uv would otherwise take those back instead. NVIDIA's own wheels are expected to go back. */
static void
hold_requested(CupAttempt *attempt, const CupResolved *torch)
{
    CUP_EACH (const CupResolved, package, attempt->packages)
        if (package->requested && package != torch && package->line == NULL &&
            package->version != NULL && !cup_package_is_nvidia(package->name)) {
            g_autofree char *release = cup_resolved_release(package);
            cup_texts_addf(attempt->torch_constraints, "%s>=%s", package->name, release);
        }
}

static gboolean
is_held_back_on_purpose(const CupAttempt *attempt, const CupResolved *torch)
{
    g_autofree char *release = cup_resolved_release(torch);
    CUP_EACH (const char, pin, attempt->preferences)
        if (g_str_has_prefix(pin, "torch==") &&
            cup_release_compare(pin + strlen("torch=="), release) <= 0)
            return TRUE;
    return attempt->dated || attempt->horizon != NULL;
}

CupRoundResult
cup_judge_lagging_torch(CupAttempt *attempt)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    if (torch == NULL || torch->kept || torch->line != NULL || torch->cuda == NULL ||
        is_held_back_on_purpose(attempt, torch))
        return CUP_ROUND_PASSED;
    int cuda = newest_cuda(attempt);
    g_autofree char *trial = g_strdup_printf("torch for CUDA %d", cuda);
    if (cuda <= cup_version_part(torch->cuda, 0) || !cup_texts_add_once(attempt->tried, trial))
        return CUP_ROUND_PASSED;

    hold_requested(attempt, torch);
    g_ptr_array_set_size(attempt->builds, 0);
    g_autoptr(GPtrArray) releases = releases_for(attempt, cuda);
    CUP_EACH (const char, release, releases) {
        cup_texts_addf(attempt->torch_constraints, "torch==%s", release);
        if (cup_attempt_resolves(attempt))
            return CUP_ROUND_CORRECTED;
        g_ptr_array_remove_index(attempt->torch_constraints, attempt->torch_constraints->len - 1);
    }
    g_ptr_array_set_size(attempt->torch_constraints, 0);
    return CUP_ROUND_CORRECTED;
}
