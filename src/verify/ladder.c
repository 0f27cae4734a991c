#include "verify/ladder.h"
#include "base/text.h"
#include "catalog/packages.h"
#include "verify/gpu/work.h"
#include "verify/rungs.h"

#define DRIVER_DEADLINE 40
#define PROGRAM_DEADLINE 120
/* A first import compiles thousands of files, perhaps on a network disk. */
#define FRAMEWORK_DEADLINE 240

#define IN_WORKER .deadline_s = DRIVER_DEADLINE, .on_each_gpu = TRUE
#define LIBRARY                                                                                    \
    .parts = CUP_PROBE_TOOLKITS | CUP_PROBE_PYTHON, .deadline_s = PROGRAM_DEADLINE,                \
    .on_each_gpu = TRUE
#define SCRIPT .parts = CUP_PROBE_PYTHON, .deadline_s = FRAMEWORK_DEADLINE, .run = cup_run_framework
#define JOB SCRIPT, .package = "torch", .when = CUP_RUNS_UNDER_FULL
#define FRAMEWORK(name) name, SCRIPT, .package = (name), .pass = cup_pass_framework
#define IMPORTING                                                                                  \
    .parts = CUP_PROBE_PYTHON | CUP_PROBE_BINARIES, .deadline_s = FRAMEWORK_DEADLINE,              \
    .missing = cup_missing_imports
#define PROFILER                                                                                   \
    .parts = CUP_PROBE_TOOLKITS, .deadline_s = PROGRAM_DEADLINE, .on_each_gpu = TRUE,              \
    .when = CUP_RUNS_UNDER_FULL, .alone = TRUE

const CupCheckRung cup_ladder[] = {
    {"device", NULL, NULL, IN_WORKER, .work = cup_work_device},
    {"kernel", "device", "driver", IN_WORKER, .work = cup_work_kernel},
    {"memory", "kernel", NULL, IN_WORKER, .work = cup_work_memory},
    {"nbody", "kernel", NULL, IN_WORKER, .work = cup_work_nbody},
    {"tensor-core", "kernel", NULL, IN_WORKER, .work = cup_work_tensor_core},
    {"nvcc", NULL, "cuda", .parts = CUP_PROBE_TOOLKITS, .deadline_s = PROGRAM_DEADLINE,
     .missing = cup_missing_nvcc, .run = cup_run_nvcc},
    {"msbuild", NULL, NULL, .only_on = CUP_WINDOWS_X86_64, .parts = CUP_PROBE_TOOLKITS,
     .deadline_s = PROGRAM_DEADLINE, .missing = cup_missing_msbuild, .run = cup_run_msbuild},
    {"cublas", "device", NULL, LIBRARY, .missing = cup_missing_cublas, .run = cup_run_cublas,
     .work = cup_work_cublas},
    {"cudnn", "device", "cudnn", LIBRARY, .missing = cup_missing_cudnn, .run = cup_run_cudnn,
     .work = cup_work_cudnn},
    {"torch", "device", FRAMEWORK("torch")},
    {"tensorflow", "device", FRAMEWORK("tensorflow")},
    {"jax", "device", FRAMEWORK("jax")},
    {"pyg", "torch", "torch-geometric", SCRIPT, .missing = cup_missing_pyg, .pass = cup_pass_pyg},
    {"imports", "device", NULL, IMPORTING, .run = cup_run_imports},
    {"front-ends", "device", NULL, IMPORTING, .when = CUP_RUNS_UNDER_FULL,
     .run = cup_run_front_ends},
    {"compile", "torch", NULL, JOB, .needs_gpu = TRUE, .missing = cup_missing_triton,
     .causes = "triton-compiler-missing python-headers-missing variable-invalid",
     .pass = cup_pass_compile},
    {"dataloader", "torch", NULL, JOB, .causes = "shm-too-small process-limit",
     .pass = cup_pass_dataloader},
    {"nccl", "torch", NULL, JOB, .needs_gpu = TRUE, .alone = TRUE,
     .causes = "variable-invalid shm-too-small p2p-hindered nvlink-down", .pass = cup_pass_nccl},
    {"ncu", "kernel", "nsight-compute", PROFILER, .missing = cup_missing_ncu, .run = cup_run_ncu},
    {"nsys", "kernel", "nsight-systems", PROFILER, .missing = cup_missing_nsys,
     .run = cup_run_nsys},
    {"burn", "kernel", NULL, IN_WORKER, .when = CUP_RUNS_BY_NAME, .alone = TRUE, .sustained = TRUE,
     .run = cup_run_burn, .work = cup_work_burn},
};

const gsize cup_ladder_length = G_N_ELEMENTS(cup_ladder);

const CupCheckRung *
cup_check_rung(const char *id)
{
    for (gsize i = 0; i < cup_ladder_length; i++)
        if (cup_equal(cup_ladder[i].id, id))
            return &cup_ladder[i];
    return NULL;
}

const char *
cup_check_for_package(const char *name)
{
    CUP_EACH (const char, known, cup_known_packages()) {
        g_autoptr(GPtrArray) aliases = cup_package_quirks(known, "aliases");
        if (cup_texts_has(aliases, name))
            name = known;
    }
    if (cup_package_has_role(name, "extension"))
        return "pyg";
    for (gsize i = 0; i < cup_ladder_length; i++)
        if (cup_equal(cup_ladder[i].proves, name))
            return cup_ladder[i].id;
    const char *base = cup_package_quirk(name, "base");
    return base != NULL ? cup_check_for_package(base) : NULL;
}
