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

/* The first release whose build on the default index is for that CUDA; or NULL. */
static const char *
first_torch_for(const CupAttempt *attempt, int cuda)
{
    const char *first = NULL;
    const GPtrArray *builds = cup_builds("torch", cup_attempt_target(attempt).platform);
    CUP_EACH (const CupBuild, build, builds)
        if (build->source == CUP_SOURCE_PYPI && cup_version_part(build->cuda, 0) == cuda)
            first = build->version;
    return first;
}

/* NVIDIA's own wheels are expected to. */
static gboolean
has_fallen_back(const GPtrArray *before, const GPtrArray *after)
{
    CUP_EACH (const CupResolved, package, after) {
        const CupResolved *earlier = cup_resolved_find(before, package->name);
        if (package->requested && package->version != NULL && earlier != NULL &&
            earlier->version != NULL && !cup_package_is_nvidia(package->name) &&
            cup_release_compare(package->version, earlier->version) < 0)
            return TRUE;
    }
    return FALSE;
}

CupRoundResult
cup_judge_lagging_torch(CupAttempt *attempt)
{
    const CupResolved *torch = cup_resolved_find(attempt->packages, "torch");
    /* A date or an earlier choice holds it back on purpose. */
    if (torch == NULL || torch->kept || torch->line != NULL || torch->cuda == NULL ||
        attempt->preferences->len > 0)
        return CUP_ROUND_PASSED;
    int cuda = newest_cuda(attempt);
    const char *first =
        cuda > cup_version_part(torch->cuda, 0) ? first_torch_for(attempt, cuda) : NULL;
    if (first == NULL || cup_release_compare(torch->version, first) >= 0)
        return CUP_ROUND_PASSED;
    g_autofree char *floor = g_strconcat("torch>=", first, NULL);
    if (!cup_texts_add_once(attempt->tried, floor) ||
        cup_attempt_constrain(attempt, floor, NULL) != CUP_ROUND_CORRECTED)
        return CUP_ROUND_PASSED;
    g_autoptr(GPtrArray) before = g_ptr_array_ref(attempt->packages);
    if (!cup_attempt_resolves(attempt) || has_fallen_back(before, attempt->packages))
        g_ptr_array_remove_index(attempt->constraints, attempt->constraints->len - 1);
    return CUP_ROUND_CORRECTED;
}
