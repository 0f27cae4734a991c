/* Inside the resolver. An attempt has one Python, and keeps a certain part of what is installed. In
 * each round uv resolves and the judges look at the result; the first that objects corrects the
 * attempt, and the next round begins. */
#pragma once

#include "catalog/wheel.h"
#include "project/specs.h"
#include "resolve/present.h"
#include "resolve/resolve.h"
#include "resolve/wheel-evidence.h"

/* What may not be replaced, from the most to the least. */
typedef enum {
    CUP_KEEP_ALL,
    CUP_KEEP_FRAMEWORKS,
    CUP_KEEP_FOREIGN, /* only what undo could not bring back */
} CupKeeping;

typedef enum {
    CUP_ROUND_PASSED,
    CUP_ROUND_CORRECTED,
    CUP_ROUND_FAILED,
} CupRoundResult;

typedef struct {
    const CupResolver *resolver;
    const GPtrArray *installed; /* CupPresent */
    CupMachine machine; /* the resolver's with this Python; it owns nothing but that version */
    char *python;
    CupKeeping keeping;
    CupProjectParts *parts;

    /* What the judges have decided so far. */
    int cuda;          /* the newest major version to use; 0 without an NVIDIA GPU */
    gboolean ceilings; /* NVIDIA's wheels are held to it */
    GPtrArray *constraints;
    GPtrArray *tried; /* the corrections that get only one try */
    GPtrArray *overrides;
    GPtrArray *excluded; /* names */
    GPtrArray *unseen;   /* those of them whose needs only a build can tell, as pins */
    GPtrArray *places;
    GPtrArray *builds;      /* the solver's builds for the versions of the last round, as pins */
    GPtrArray *preferences; /* pins */
    /* These two are given up if the request cannot be met with them. */
    GPtrArray *wished_requirements;
    GPtrArray *wished_constraints;
    gboolean wishes_failed;
    /* The constraints that keep torch up. They are given up before those, and with this CUDA. */
    GPtrArray *torch_constraints;
    gboolean has_resolved;
    gboolean dated; /* the preferences are the releases of a date */
    char *horizon;  /* where a framework had to move on: the date for what moves with it */
    gboolean brings_setuptools; /* as every environment of that date had it */
    GPtrArray *gpu_users;       /* requested names that have needed a GPU package in some round */
    GPtrArray *incidental;      /* the frameworks of this round that need no GPU */
    GPtrArray *reasons;         /* for the user: why each correction was made */

    GPtrArray *sources;           /* CupSourcePackage: those that cudaup builds */
    GPtrArray *build_needs;       /* what must be installed before they are built */
    GHashTable *makers_wheels;    /* from a name to an address; to "" where there is none */
    gboolean compiles_extensions; /* PyG's are among the sources */

    GPtrArray *packages;   /* CupResolved: the last round's */
    GHashTable *files;     /* from a pin to its package of a pylock.toml */
    CupSolution *solution; /* the solver's, for those packages */
    GPtrArray *removals;
    GPtrArray *notes;
    GPtrArray *conflicts;
    GError *error; /* uv's, if that is what ended the attempt */
} CupAttempt;

/* attempt.c */
CupAttempt *cup_attempt_new(const CupResolver *resolver, const GPtrArray *installed,
                            const char *python, CupKeeping keeping);
void cup_attempt_free(CupAttempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CupAttempt, cup_attempt_free)
/* Adds a constraint, and a reason unless `reason` is NULL. It fails if that is nothing new. */
CupRoundResult cup_attempt_constrain(CupAttempt *attempt, const char *constraint,
                                     const char *reason);
/* The same, but only once, and only if the request can be met with it. */
CupRoundResult cup_attempt_try_constraint(CupAttempt *attempt, const char *constraint,
                                          const char *reason);
CupRoundResult cup_attempt_refuse(CupAttempt *attempt, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* If uv's error is that only a build tells what a package needs, leaves that one for after the
 * question. Returns whether it did. */
gboolean cup_attempt_put_off_unbuilt(CupAttempt *attempt);
/* Does so at once for the requested ones that other attempts have met. */
void cup_attempt_put_off_known(CupAttempt *attempt);
/* Lets uv see those again that were not requested, since what needed them may have moved. */
void cup_attempt_recall_unbuilt(CupAttempt *attempt);
/* Makes a pin the preference for its package. */
void cup_attempt_prefer(CupAttempt *attempt, const char *pin);
/* Goes over to an older major version of CUDA. */
CupRoundResult cup_attempt_lower_cuda(CupAttempt *attempt, int cuda, const char *reason);
/* Whether it was asked for, is needed by what was, or will be changed. */
gboolean cup_attempt_concerns(const CupAttempt *attempt, const CupResolved *package);
CupWheelTarget cup_attempt_target(const CupAttempt *attempt);

/* question.c: what uv is asked. */
/* Replaces attempt->packages, or sets attempt->error. A `date` hides later releases. */
gboolean cup_attempt_resolve(CupAttempt *attempt, const char *date);
/* Whether what is installed meets the request, so that uv need not be asked. */
gboolean cup_attempt_is_met(const CupAttempt *attempt);
/* The requirements that the user gave, as uv gets them. */
GPtrArray *cup_attempt_requested_lines(const CupAttempt *attempt);
/* Whether a name among them would be another distribution with that major version of CUDA. */
gboolean cup_attempt_renames(const CupAttempt *attempt, int cuda);
/* The options that the project gives to every call of uv. */
GPtrArray *cup_attempt_options(const CupAttempt *attempt);

/* folders.c: the name of a folder whose files list all that it needs, or NULL. */
const char *cup_known_folder(const CupRequirement *requirement);
/* The name that a folder or a repository is installed under, if that install is up to date; or
 * NULL. */
const char *cup_attempt_installed_name(const CupAttempt *attempt,
                                       const CupRequirement *requirement);
/* Whether the package came from a repository that is now asked for at another revision. */
gboolean cup_attempt_replaces_checkout(const CupAttempt *attempt, const CupPresent *one);
/* Adds all those to the packages. */
void cup_attempt_add_folders(CupAttempt *attempt);

/* files.c: looks up the files of the packages to install, or only of the requested ones. */
CupRoundResult cup_attempt_find_files(CupAttempt *attempt, gboolean only_requested);
/* Says why none of that release's files may be taken. */
CupRoundResult cup_attempt_refuse_file(CupAttempt *attempt, const char *name, const char *version);
/* Leaves the package only its pure Python wheel, if it has one beside those with GPU code. */
gboolean cup_attempt_take_pure_wheel(CupAttempt *attempt, const CupResolved *package);
/* The newest wheel that meets the requirement, without its dependencies; or NULL. */
CupResolved *cup_attempt_newest_wheel(CupAttempt *attempt, const char *name, const char *range);
/* The first wheel after that release, whatever the project allows; or NULL. */
CupResolved *cup_attempt_next_wheel(CupAttempt *attempt, const char *name, const char *version);

/* catalog-builds.c: has the solver choose the builds of the catalog's packages. */
CupRoundResult cup_judge_catalog_builds(CupAttempt *attempt);
/* After uv found no answer: offers it the builds that the solver would choose by itself. */
gboolean cup_attempt_offer_catalog_builds(CupAttempt *attempt);
/* Whether the solver would accept this SPEC beside the user's. */
gboolean cup_attempt_can_have(CupAttempt *attempt, const char *spec);
/* Whether the solver has answered for this package. */
gboolean cup_attempt_is_catalogued(const CupAttempt *attempt, const CupResolved *package);

/* incidental-frameworks.c: fills attempt->incidental. */
void cup_attempt_find_incidental(CupAttempt *attempt);

/* unknown-releases.c: returns whether uv must be asked again. */
gboolean cup_attempt_complete_unknown_release(CupAttempt *attempt, const CupResolved *package);

/* old-frameworks.c: rules out those that are older than both the catalog and the GPU. */
CupRoundResult cup_judge_old_frameworks(CupAttempt *attempt);

/* gpu-wheels.c: judges the other wheels by their own files. */
CupRoundResult cup_judge_requested_wheels(CupAttempt *attempt);
CupRoundResult cup_judge_all_wheels(CupAttempt *attempt);
/* Reads one. */
CupWheelEvidence *cup_attempt_examine(const CupAttempt *attempt, const CupResolved *package);
/* Why it cannot run here, or NULL. */
char *cup_attempt_misfit(const CupAttempt *attempt, const CupResolved *package,
                         const CupWheelEvidence *evidence);

/* other-releases.c: the constraint that leads to the nearest release that fits, or NULL. */
char *cup_attempt_fitting_releases(CupAttempt *attempt, const CupResolved *package,
                                   const CupWheelEvidence *evidence);

/* lost-names.c: takes a package back to its last release with the names that an import missed. */
CupRoundResult cup_judge_lost_names(CupAttempt *attempt);

/* lagging-torch.c: brings torch up to the CUDA that the other packages have. */
CupRoundResult cup_judge_lagging_torch(CupAttempt *attempt);

/* neighbours.c: judges how the packages get on with each other. */
CupRoundResult cup_judge_platform(CupAttempt *attempt);
CupRoundResult cup_judge_gpu_use(CupAttempt *attempt);
CupRoundResult cup_judge_cuda_majors(CupAttempt *attempt);
CupRoundResult cup_judge_shared_files(CupAttempt *attempt);

/* makers-wheels.c: takes a wheel from its makers' own pages, with a torch that it is made for. */
CupRoundResult cup_judge_makers_wheels(CupAttempt *attempt);
/* After uv found no answer: the same for a release that the index lacks. */
gboolean cup_attempt_offer_makers_wheels(CupAttempt *attempt);
/* Whether they list one for that Python. */
gboolean cup_makers_have_wheel(CupAttempt *attempt, const char *pin, const char *python);

/* find-sources.c: takes the folders and repositories that cudaup builds out of attempt->parts. */
void cup_attempt_begin_sources(CupAttempt *attempt);
/* Adds the source archives among the packages, and drops those that are no longer there. */
CupRoundResult cup_attempt_find_archives(CupAttempt *attempt);
/* Adds one that uv could not see into. FALSE if that is left to the installer. */
gboolean cup_attempt_take_unbuilt(CupAttempt *attempt, const char *pin);
CupSourcePackage *cup_attempt_source(const CupAttempt *attempt, const char *name);
/* The index's file of that release, with a hash that the project allows; or NULL. */
CupResolved *cup_attempt_index_file(CupAttempt *attempt, const char *name, const char *version);

/* source-builds.c */
CupRoundResult cup_judge_source_builds(CupAttempt *attempt);

/* stand-ins.c: the requirement that uv gets in the place of a source, or NULL while there is none.
 */
char *cup_source_stand_in(const CupSourcePackage *source);
void cup_attempt_require_stand_ins(const CupAttempt *attempt, GPtrArray *requirements);
void cup_attempt_constrain_stand_ins(const CupAttempt *attempt, GPtrArray *constraints);
/* Whether such a wheel is to replace whatever is installed under that name. */
gboolean cup_attempt_has_stand_in(const CupAttempt *attempt, const char *name);
void cup_attempt_mark_stand_ins(CupAttempt *attempt);
/* Moves the sources to the resolution, and lists each among the attempt's packages. */
void cup_attempt_give_sources(CupAttempt *attempt, CupResolution *resolution);
/* Whether the installed package came from cudaup's cache of builds. */
gboolean cup_attempt_built_here(const CupAttempt *attempt, const char *name);
/* The name that this very build is installed under, or NULL. */
char *cup_attempt_installed_build(const CupAttempt *attempt, const CupSourcePackage *source);
/* Lets uv see a package that was excluded as unseen. */
void cup_attempt_unhide(CupAttempt *attempt, const char *name);
/* Whether uv finds an answer, as far as it can see. It leaves no error. */
gboolean cup_attempt_resolves(CupAttempt *attempt);
