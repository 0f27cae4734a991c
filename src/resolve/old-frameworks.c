/* Releases of a framework from before the catalog's first. Their files do not always show which
 * GPUs they know, since JAX compiles as it runs. */
#include "base/text.h"
#include "base/version.h"
#include "catalog/architectures.h"
#include "catalog/gpu-code.h"
#include "catalog/range.h"
#include "resolve/attempt.h"
#include "resolve/dates.h"

static gboolean
is_too_old_for(const CupBuild *build, int sm)
{
    int newest = 0;
    CUP_EACH (const char, target, build->code->sass)
        newest = MAX(newest, cup_target_sm(target));
    return sm > newest && cup_code_runs_on(build->code, sm) == CUP_RUNS_NOT;
}

/* Earlier releases take NVIDIA's libraries from an earlier toolkit, which is older than the GPU. */
static gboolean
needs_first_toolkit_for(const CupBuild *build, int sm)
{
    return build->needs != NULL && cup_version_compare(cup_sm_first_cuda(sm), build->cuda) >= 0;
}

/* The catalog's first release that is not too old for the GPU; NULL if earlier ones may not be. */
static const char *
first_to_know(const GPtrArray *builds, int sm)
{
    const CupBuild *oldest = builds->pdata[builds->len - 1];
    for (guint i = builds->len; i-- > 0;) {
        const CupBuild *build = builds->pdata[i];
        if (build->code != NULL && !is_too_old_for(build, sm))
            return g_str_equal(build->version, oldest->version) &&
                           !needs_first_toolkit_for(build, sm)
                       ? NULL
                       : build->version;
    }
    return NULL;
}

CupRoundResult
cup_judge_old_frameworks(CupAttempt *attempt)
{
    CUP_EACH (const CupResolved, package, attempt->packages) {
        const CupProduct *product = package->name != NULL ? cup_product(package->name) : NULL;
        if (product == NULL || product->role != CUP_ROLE_FRAMEWORK || package->kept ||
            package->version == NULL || attempt->cuda == 0 ||
            cup_texts_has(attempt->incidental, package->name))
            continue;
        const GPtrArray *builds = cup_builds(package->name, cup_attempt_target(attempt).platform);
        const CupBuild *oldest = builds->len > 0 ? builds->pdata[builds->len - 1] : NULL;
        if (oldest == NULL || cup_release_compare(package->version, oldest->version) >= 0)
            continue;
        CUP_EACH (const CupGpu, gpu, attempt->machine.gpus) {
            const char *first = first_to_know(builds, gpu->sm);
            if (first == NULL)
                continue;
            g_autofree char *pin = g_strconcat(package->name, "==", first, NULL);
            g_autofree char *floor = g_strconcat(package->name, ">=", first, NULL);
            g_autofree char *reason = g_strdup_printf(_("%s %s is older than this GPU (sm_%d)."),
                                                      package->name, package->version, gpu->sm);
            cup_attempt_prefer(attempt, pin);
            cup_attempt_set_horizon(attempt, pin);
            return cup_attempt_constrain(attempt, floor, reason);
        }
    }
    return CUP_ROUND_PASSED;
}
