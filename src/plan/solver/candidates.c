/* Judges each build of one package by itself, and ranks them. */
#include "base/text.h"
#include "base/version.h"
#include "catalog/architectures.h"
#include "catalog/cuda.h"
#include "catalog/cudnn.h"
#include "catalog/gpu-code.h"
#include "catalog/range.h"
#include "plan/solver/problem.h"

/* Each outweighs all those below it, and any of them outweighs being the newer release. */
enum {
    DEMERIT_NEWER_THAN_DRIVER = 1 << 0,
    DEMERIT_CLASHES_WITH_GLIBC = 1 << 1,
    DEMERIT_OTHER_DEVICE = 1 << 2,
    DEMERIT_DOUBTFUL = 1 << 3,
    DEMERIT_CUDNN_LACKS_GPU = 1 << 4,
    DEMERIT_DEGRADED = 1 << 5,
};

CupCandidate *
cup_candidates_add(GPtrArray *candidates, const CupBuild *build)
{
    CupCandidate *candidate = g_new0(CupCandidate, 1);
    candidate->build = *build;
    g_ptr_array_add(candidates, candidate);
    return candidate;
}

/* "cuda12" asks for any CUDA 12 build, and "cu126" for just that one. */
static gboolean
variant_matches(const char *asked, const CupBuild *build)
{
    const char *cuda = cup_variant_cuda(asked);
    return cup_equal(asked, build->variant) ||
           (cuda != NULL && cup_version_within(build->cuda, cuda));
}

static gboolean
spec_allows(const CupSpec *spec, const CupBuild *build)
{
    if (g_str_equal(build->name, "torch") && spec->for_torch != NULL)
        return cup_version_within(build->version, spec->for_torch) &&
               (spec->variant == NULL || variant_matches(spec->variant, build));
    if (!g_str_equal(spec->name, build->name))
        return TRUE;
    return cup_range_allows(spec->range, build->version) &&
           (spec->variant == NULL || variant_matches(spec->variant, build));
}

static gboolean
asks_for_cpu(const CupProblem *problem, const char *name)
{
    CUP_EACH (const CupSpec, spec, problem->specs)
        if (cup_equal(spec->variant, "cpu") &&
            (g_str_equal(spec->name, name) || cup_equal(cup_spec_base(spec), name)))
            return TRUE;
    return FALSE;
}

static CupRuns
runs_on(const CupProblem *problem, const CupBuild *build, int sm)
{
    if (build->code != NULL)
        return cup_code_runs_on(build->code, sm);
    gboolean runs = sm >= build->min_sm;
    /* Of a toolkit that TensorFlow needs only the libraries count, and their cubins run on later
     * GPUs of one major version. */
    if (g_str_equal(build->name, "cuda") && cup_problem_spec(problem, "cuda") == NULL &&
        cup_problem_spec(problem, "tensorflow") != NULL)
        sm = cup_cuda_target_for(build->cuda, sm);
    if (g_str_equal(build->name, "cuda"))
        runs = cup_cuda_targets_sm(build->cuda, sm) != CUP_NO;
    else if (build->source == CUP_SOURCE_NVIDIA && build->cudnn == NULL)
        runs = runs && cup_version_compare(build->cuda, cup_sm_first_cuda(sm)) >= 0;
    return runs ? CUP_RUNS_NATIVELY : CUP_RUNS_NOT;
}

/* What the hardware makes of one pair of CUDA version and GPU code. Many builds share each pair. */
typedef struct {
    const CupBuild *build;
    CupRuns runs;
    gboolean driver_runs;
    gboolean driver_compiles;
} Verdict;

static Verdict
verdict_on(const CupProblem *problem, const CupBuild *build, GArray *verdicts)
{
    const Verdict *same_cuda = NULL;
    for (guint i = 0; i < verdicts->len; i++) {
        const Verdict *known = &g_array_index(verdicts, Verdict, i);
        if (!g_str_equal(known->build->cuda, build->cuda))
            continue;
        if (known->build->code == build->code && known->build->min_sm == build->min_sm)
            return *known;
        same_cuda = known;
    }

    Verdict verdict = same_cuda != NULL ? *same_cuda : (Verdict){0};
    if (same_cuda == NULL) {
        verdict.driver_compiles = cup_problem_compiles_ptx(problem, build->cuda);
        verdict.driver_runs = cup_problem_runs_cuda(problem, build->cuda) &&
                              cup_problem_undriven_gpu(problem) == NULL;
    }
    verdict.build = build;
    verdict.runs = CUP_RUNS_NATIVELY;
    CUP_EACH (const CupGpu, gpu, problem->gpus) {
        CupRuns runs = runs_on(problem, build, gpu->sm);
        verdict.runs = MIN(verdict.runs, runs);
    }
    g_array_append_val(verdicts, verdict);
    return verdict;
}

static CupObstacle
judge_cuda_build(const CupProduct *product, Verdict verdict, CupCandidate *candidate)
{
    if (verdict.runs == CUP_RUNS_NOT)
        return CUP_OBSTACLE_ARCHITECTURE;
    candidate->from_ptx = verdict.runs == CUP_RUNS_BY_JIT;
    /* An extension's few kernels are compiled in a moment; a framework's take many minutes. */
    candidate->degraded = candidate->from_ptx && product->role == CUP_ROLE_FRAMEWORK;
    candidate->newer_than_driver = !verdict.driver_compiles;
    return verdict.driver_runs && (verdict.driver_compiles || !candidate->from_ptx)
               ? CUP_OBSTACLE_NONE
               : CUP_OBSTACLE_DRIVER;
}

const char *
cup_candidate_min_driver(const CupCandidate *candidate)
{
    const CupBuild *build = &candidate->build;
    return candidate->from_ptx ? cup_cuda_full_driver(build->cuda, build->platform)
                               : cup_cuda_min_driver(build->cuda, build->platform);
}

static gboolean
os_is_older(const CupProblem *problem, const char *version)
{
    return problem->os_version != NULL && cup_version_compare(problem->os_version, version) < 0;
}

static CupObstacle
judge(const CupProblem *problem, const CupProduct *product, CupCandidate *candidate,
      GArray *verdicts)
{
    const CupBuild *build = &candidate->build;
    CUP_EACH (const CupSpec, spec, problem->specs)
        if (!spec_allows(spec, build))
            return CUP_OBSTACLE_SPEC;

    if (product->role == CUP_ROLE_FRAMEWORK && !asks_for_cpu(problem, build->name)) {
        if (problem->wants_cuda && build->cuda == NULL)
            return CUP_OBSTACLE_NO_GPU_SUPPORT;
        if (problem->wants_metal)
            candidate->degraded =
                build->min_metal == NULL || os_is_older(problem, build->min_metal);
    }
    if (problem->wants_cuda && build->cuda != NULL) {
        int newest = problem->request->newest_cuda;
        if (newest > 0 && product->role != CUP_ROLE_TOOL &&
            cup_version_part(build->cuda, 0) > newest &&
            cup_problem_runs_cuda(problem, build->cuda) &&
            verdict_on(problem, build, verdicts).runs != CUP_RUNS_NOT)
            return CUP_OBSTACLE_LATER_CUDA;
        CupObstacle obstacle =
            judge_cuda_build(product, verdict_on(problem, build, verdicts), candidate);
        if (obstacle != CUP_OBSTACLE_NONE)
            return obstacle;
    }
    return !candidate->kept && os_is_older(problem, build->min_os) ? CUP_OBSTACLE_OS
                                                                   : CUP_OBSTACLE_NONE;
}

static gboolean
is_out_of_reach(const CupProblem *problem, CupSource source, const char *variant)
{
    CupBuild torch = {.name = "torch", .source = source, .variant = variant};
    const CupListing *listing = cup_listing_for(problem, &torch);
    return listing != NULL && listing->state == CUP_UNREADABLE;
}

/* Without a GPU the small CPU build is best, unless only PyPI can be reached or nvcc comes too. */
static gboolean
suits_without_gpu(const CupProblem *problem, const CupBuild *build)
{
    gboolean cpu = cup_equal(build->variant, "cpu");
    if (!g_str_equal(build->name, "torch") || problem->machine->gpus_fact.origin == CUP_STATED)
        return cpu;
    if (is_out_of_reach(problem, CUP_SOURCE_TORCH, "cpu") &&
        !is_out_of_reach(problem, CUP_SOURCE_PYPI, NULL))
        return build->source == CUP_SOURCE_PYPI;
    return cup_problem_spec(problem, "cuda") != NULL ? !cpu : cpu;
}

const CupGpu *
cup_gpu_beyond_cudnn(const CupProblem *problem, const CupBuild *build)
{
    CUP_EACH (const CupGpu, gpu, problem->gpus)
        if (build->cudnn != NULL && gpu->sm < cup_cudnn_min_sm(build->cudnn))
            return gpu;
    return NULL;
}

static int
tool_demerits(const CupProblem *problem, const CupCandidate *candidate)
{
    const CupBuild *build = &candidate->build;
    const char *driver = cup_cudnn_doubtful_driver(build->cudnn, build->cuda);
    gboolean doubted = problem->wants_cuda && cup_platform_is_linux(problem->platform) &&
                       cup_version_compare(problem->driver, driver) < 0;
    gboolean clashes =
        build->max_os != NULL && cup_version_compare(problem->os_version, build->max_os) > 0;
    return (candidate->newer_than_driver || doubted ? DEMERIT_NEWER_THAN_DRIVER : 0) |
           (clashes ? DEMERIT_CLASHES_WITH_GLIBC : 0);
}

static int
demerits(const CupProblem *problem, const CupProduct *product, const CupCandidate *candidate)
{
    int sum = (candidate->degraded ? DEMERIT_DEGRADED : 0) |
              (candidate->build.doubtful ? DEMERIT_DOUBTFUL : 0);
    if (product->role == CUP_ROLE_TOOL)
        return sum | tool_demerits(problem, candidate);
    if (cup_gpu_beyond_cudnn(problem, &candidate->build) != NULL)
        sum |= DEMERIT_CUDNN_LACKS_GPU;
    if (product->role == CUP_ROLE_FRAMEWORK && !problem->wants_cuda && !problem->wants_metal &&
        !suits_without_gpu(problem, &candidate->build))
        return sum | DEMERIT_OTHER_DEVICE;
    return sum;
}

/* Within a release: PyPI's build, then the newest CUDA that the driver fully supports, then the
 * CUDA nearest to that. */
static int
compare_candidates(gconstpointer left, gconstpointer right)
{
    const CupCandidate *a = *(const CupCandidate *const *)left;
    const CupCandidate *b = *(const CupCandidate *const *)right;
    gboolean stopped = a->obstacle != CUP_OBSTACLE_NONE;
    if (stopped || b->obstacle != CUP_OBSTACLE_NONE)
        return stopped - (b->obstacle != CUP_OBSTACLE_NONE);
    if (a->kept || b->kept)
        return b->kept - a->kept;
    int order = a->demerits - b->demerits;
    if (order == 0 && a->build.version != b->build.version)
        order = cup_release_compare(b->build.version, a->build.version);
    if (order == 0)
        order = (b->build.source == CUP_SOURCE_PYPI) - (a->build.source == CUP_SOURCE_PYPI);
    if (order == 0)
        order = a->newer_than_driver - b->newer_than_driver;
    if (order == 0)
        order = cup_version_compare(b->build.cuda, a->build.cuda) * (a->newer_than_driver ? -1 : 1);
    return order;
}

GPtrArray *
cup_candidates(const CupProblem *problem, const CupProduct *product)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    const GPtrArray *builds = problem->conda && product->role != CUP_ROLE_TOOL
                                  ? cup_conda_builds(product->name, problem->platform)
                                  : cup_builds(product->name, problem->platform);
    CUP_EACH (const CupBuild, build, builds)
        cup_candidates_add(candidates, build);
    cup_add_listed(problem, product, candidates);
    cup_add_installed(problem, product, candidates);

    g_autoptr(GArray) verdicts = g_array_new(FALSE, FALSE, sizeof(Verdict));
    CUP_EACH (CupCandidate, candidate, candidates) {
        candidate->obstacle = judge(problem, product, candidate, verdicts);
        if (candidate->obstacle == CUP_OBSTACLE_NONE)
            candidate->demerits = demerits(problem, product, candidate);
    }
    g_ptr_array_sort(candidates, compare_candidates);

    const CupCandidate *best = candidates->len > 0 ? candidates->pdata[0] : NULL;
    if (best != NULL && best->kept && best->obstacle == CUP_OBSTACLE_NONE &&
        (problem->fixed & CUP_BIT(product)))
        g_ptr_array_set_size(candidates, 1);
    return candidates;
}

CupCandidate
cup_candidate_with_python(const CupProblem *problem, const CupCandidate *candidate)
{
    CupCandidate judged = *candidate;
    const char *python = problem->python;
    if (judged.obstacle != CUP_OBSTACLE_NONE || judged.kept)
        return judged;
    if (!cup_build_has_python(&judged.build, python, python && g_str_has_suffix(python, "t")))
        judged.obstacle = CUP_OBSTACLE_PYTHON;
    else if (cup_texts_has(problem->request->unreachable, cup_source_names[judged.build.source]) ||
             !cup_confirm_listed(problem, &judged))
        judged.obstacle = CUP_OBSTACLE_UNLISTED;
    return judged;
}
