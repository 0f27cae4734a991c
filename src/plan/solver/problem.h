/* Inside the solver. A problem is a machine and a request, with the facts that a refusal varies to
 * find a way out set apart; it owns nothing, and is copied freely. */
#pragma once

#include "plan/solution.h"

#define CUP_BIT(product) (1u << ((product)-cup_products()))
#define CUP_EACH_PRODUCT(product)                                                                  \
    for (const CupProduct *product /* NOLINT */ = cup_products(); (product)->name != NULL;         \
         (product)++)

typedef struct {
    const CupMachine *machine;
    const CupRequest *request;
    const GPtrArray *specs;
    const GPtrArray *gpus; /* the NVIDIA GPUs to run on, one for each architecture */
    gboolean wants_cuda;   /* there is such a GPU, even if its architecture is unknown */
    gboolean wants_metal;
    CupPlatform platform;
    const char *os_version;
    gboolean own_driver;                /* the driver is the machine's */
    const char *driver;                 /* otherwise this one; NULL leaves it to the search */
    gboolean only_offered_drivers;      /* the search keeps to the request's offers */
    const CupDriverOffer *driver_offer; /* the one that it took */
    const char *python;                 /* "3.12" or "3.13t"; NULL leaves it to the search */
    gboolean conda;
    gboolean keeps; /* the installed Python packages count */
    guint extra;    /* installed packages that were not asked for, but should go on working */
    guint fixed;    /* those that must stay as they are, if they are sound */
} CupProblem;

/* What keeps a build from being chosen, in the order of asking. */
typedef enum {
    CUP_OBSTACLE_SPEC,
    CUP_OBSTACLE_NO_GPU_SUPPORT,
    CUP_OBSTACLE_LATER_CUDA,
    CUP_OBSTACLE_ARCHITECTURE,
    CUP_OBSTACLE_DRIVER,
    CUP_OBSTACLE_OS,
    CUP_OBSTACLE_PYTHON,
    CUP_OBSTACLE_UNLISTED,
    CUP_OBSTACLE_NONE,
} CupObstacle;

typedef struct {
    CupBuild build;
    CupObstacle obstacle;
    gboolean kept;
    gboolean uncatalogued;      /* known only from a listing, so its GPU code is unknown */
    gboolean from_ptx;          /* on some GPU it runs only from PTX */
    gboolean degraded;          /* a framework that runs from PTX, or without the Apple GPU */
    gboolean newer_than_driver; /* it relies on minor-version compatibility */
    int demerits;
    const char *file; /* points into the request's listings */
} CupCandidate;

/* An answer. A pick without a name is a package that plays no part. */
typedef struct {
    CupProblem problem; /* with the driver and the Python that were settled on */
    CupCandidate picks[CUP_MAX_PRODUCTS];
} CupFit;

/* problem.c */
/* `gpus` receives what the problem points to. */
CupProblem cup_problem_new(const CupMachine *machine, const CupRequest *request, GPtrArray *gpus);
/* The first SPEC for the package, or NULL. */
const CupSpec *cup_problem_spec(const CupProblem *problem, const char *name);
/* The package that the SPEC names an add-on of, or NULL. */
const char *cup_spec_base(const CupSpec *spec);
/* The packages that must be chosen, whatever else their builds may need. */
guint cup_problem_wanted(const CupProblem *problem);
gboolean cup_problem_needs_python(const CupProblem *problem);
/* Whether the driver runs that CUDA's cubins, or also compiles its PTX; TRUE if unknown. */
gboolean cup_problem_runs_cuda(const CupProblem *problem, const char *cuda);
gboolean cup_problem_compiles_ptx(const CupProblem *problem, const char *cuda);
/* The first GPU that the driver does not support, or NULL. */
const CupGpu *cup_problem_undriven_gpu(const CupProblem *problem);
/* Whether one GPU needs the open kernel modules of Linux, and another the proprietary ones. */
gboolean cup_problem_modules_clash(const CupProblem *problem);
/* "NVIDIA H100 (sm_90), Tesla V100 (sm_70)" */
char *cup_problem_gpu_names(const CupProblem *problem);
/* "3.12" or "3.13t", interned. */
const char *cup_python_label(const char *version, gboolean free_threaded);

/* candidates.c: every build of a package (CupCandidate), best first, judged for all but Python. */
GPtrArray *cup_candidates(const CupProblem *problem, const CupProduct *product);
/* Goes on to judge it for the problem's Python. */
CupCandidate cup_candidate_with_python(const CupProblem *problem, const CupCandidate *candidate);
/* The oldest driver that runs a CUDA build on the GPUs that it was judged for. */
const char *cup_candidate_min_driver(const CupCandidate *candidate);
/* The first GPU that the build's own cuDNN does not support, or NULL. */
const CupGpu *cup_gpu_beyond_cudnn(const CupProblem *problem, const CupBuild *build);
CupCandidate *cup_candidates_add(GPtrArray *candidates, const CupBuild *build);

/* installed.c */
void cup_add_installed(const CupProblem *problem, const CupProduct *product, GPtrArray *candidates);
const CupPackage *cup_problem_installed(const CupProblem *problem, const char *name);

/* listings.c */
const CupListing *cup_listing_for(const CupProblem *problem, const CupBuild *build);
void cup_add_listed(const CupProblem *problem, const CupProduct *product, GPtrArray *candidates);
/* FALSE if its page was read and has no such wheel. */
gboolean cup_confirm_listed(const CupProblem *problem, CupCandidate *candidate);
void cup_want_listings(const CupFit *fit, GPtrArray *wanted);
/* The page for the torch that was picked, where the catalog may have missed an extension. */
void cup_want_extension_page(const CupFit *fit, GPtrArray *wanted);
/* The newest release on a pick's page that the catalog does not have there; interned, or NULL. */
const char *cup_newer_listed(const CupProblem *problem, const CupBuild *build);
/* The build's page as a CupListing has it. */
const char *cup_build_page(const CupBuild *build);

/* pairing.c: `earlier` comes before `later` in cup_products(). */
gboolean cup_pair_works(const CupProblem *problem, const CupCandidate *earlier,
                        const CupCandidate *later);

/* search.c */
extern const char *const cup_usual_pythons[]; /* ends with NULL */
gboolean cup_search(const CupProblem *problem, CupFit *fit);
/* The other packages that the build needs, as bits. */
guint cup_products_needed(const CupBuild *build);
/* The drivers that suit the GPUs and any SPEC for one: the maintained branches, oldest first, or
 * else the newest branch. */
GPtrArray *cup_drivers_to_install(const CupProblem *problem);
/* NULL if the package plays no part. */
const CupCandidate *cup_fit_pick(const CupFit *fit, const char *name);
/* The first framework among the picks that is built with CUDA, or NULL. */
const CupBuild *cup_fit_cuda_framework(const CupFit *fit);

/* choices.c */
void cup_add_choices(const CupFit *fit, CupSolution *solution);
/* "2.6.0+cu126" */
char *cup_build_version(const CupBuild *build);
/* The SPEC for just this build. */
char *cup_build_spec(const char *name, const char *version, const char *variant);

/* reasons.c */
char *cup_pick_reason(const CupFit *fit, const CupCandidate *pick);

/* notes.c */
void cup_add_notes(const CupFit *fit, GPtrArray *notes);
/* The oldest driver that runs the whole plan as it is; NULL if it uses no CUDA. */
const char *cup_fit_min_driver(const CupFit *fit);
/* Says so if a GPU was described by a name that several chips have. */
void cup_note_shared_name(const CupProblem *problem, GPtrArray *notes);
/* Says where a Jetson gets its software, if one is among the GPUs. */
void cup_note_jetson(const CupProblem *problem, GPtrArray *notes);

/* conflicts.c */
void cup_add_conflicts(const CupProblem *problem, GPtrArray *conflicts);

/* ways-out.c */
void cup_add_ways_out(const CupProblem *problem, CupSolution *solution);
