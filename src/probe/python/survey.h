/* Every distribution of an environment, with what it requires and which binaries it installed. */
#pragma once

#include "machine/machine.h"
#include "probe/python/distributions.h"
#include "probe/python/import-lines.h"

typedef struct {
    CupDistribution *distribution;
    /* From a name to a range, for the requirements that apply on this machine without an extra. */
    GHashTable *needs;
    GPtrArray *binaries;     /* NULL until cup_survey_binaries() has read them */
    gboolean is_required;    /* by another one */
    gboolean is_front_end;   /* it requires a framework, or has an extra that is named after one */
    gboolean has_stale_twin; /* a failed upgrade left two records, and either may be the true one */
    /* The one among its needs, of another release than it asks for, whose library lacks symbols
     * that it uses; or NULL. */
    const char *unfit_need;
    CupPackage *package; /* its record in the Machine, or NULL */
} CupInstalled;

typedef struct {
    CupMachine *machine;
    GPtrArray *installed; /* CupInstalled: of each name, the one that counts */
    GHashTable *by_name;
    GHashTable *libraries; /* from a file's name to its path; NULL until it is first needed */
    CupImportWalk *imports;
} CupSurvey;

/* `distributions` must outlive it. */
CupSurvey *cup_survey_new(CupMachine *machine, const GPtrArray *distributions);
void cup_survey_free(CupSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CupSurvey, cup_survey_free)

/* The names of the pure Python front ends that came from an index. A compiled one may be a plugin
 * that only its framework may load, and a folder's scripts may do anything when they are imported.
 */
GPtrArray *cup_front_ends_list(const CupMachine *machine);

/* Their paths, as texts. */
const GPtrArray *cup_survey_binaries(const CupSurvey *survey, CupInstalled *installed);

/* The path of a library with this file name in any distribution but NVIDIA's, or NULL. */
const char *cup_survey_library(CupSurvey *survey, const char *name);

/* The distribution that holds a library with this file name, if `installed` requires another
 * release of it; else NULL. */
const char *cup_survey_unmet_owner(const CupSurvey *survey, const CupInstalled *installed,
                                   const char *library);

/* Whether it requires one of NVIDIA's wheels of libraries, and so knows to look into them. */
gboolean cup_installed_finds_wheels(const CupInstalled *installed);

/* overwritten.c: fills python->overwritten, and marks those distributions. */
void cup_survey_find_overwritten(CupSurvey *survey);

/* requirements.c: fills each package's `unmet` and `is_accessory`. */
void cup_survey_check_requirements(CupSurvey *survey);

/* import-failures.c: marks each CupUnmetRequirement that keeps `installed` from being imported. */
void cup_survey_find_import_failures(const CupSurvey *survey, const CupInstalled *installed,
                                     const GPtrArray *all_unmet);
