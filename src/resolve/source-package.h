/* A package that cudaup builds a wheel of, in the environment that it is for; and the cache of such
 * wheels. */
#pragma once

#include "project/build-needs.h"
#include "resolve/environment.h"

typedef struct {
    /* Where its source is. */
    char *name; /* NULL if only its build tells */
    char *version;
    CupRequirementKind kind;
    char *line;    /* the project's requirement; NULL for an index's */
    char *address; /* of the archive, the folder or the repository */
    char *file;    /* an archive's name */
    char *sha256;
    gint64 size;
    char *uploaded;
    char *digest; /* of an archive's or a folder's files, or a repository's commit */
    char *date;   /* its build gets the tools of this day; NULL for today's */
    gboolean editable;
    GPtrArray *extras;
    gboolean dependencies_known; /* before it is built */
    CupBuildNeeds needs;

    /* What it is built for, and how. */
    char *python;
    char *torch;
    char *cuda;           /* "12.8", or just "12" without torch; NULL if nvcc is not needed */
    GPtrArray *targets;   /* "86" */
    GPtrArray *variables; /* "NAME=VALUE" */
    GPtrArray *settings;  /* "KEY=VALUE", for its backend */
    GPtrArray *tool_constraints;

    /* How far it has come. */
    gboolean pending; /* it is yet to be built */
    char *wheel;      /* a build in the cache; while it is pending, one for another torch */
    char *installed;  /* its name, if that very build is installed */
    char *next_wheel; /* the first later release that comes compiled, should the build fail */
    char *release_for_torch; /* a later release, if this one is from before its torch */
} CupSourcePackage;
CUP_DECLARE_RECORD(CupSourcePackage, cup_source_package)

/* Its name, or else its folder's or repository's. */
const char *cup_source_title(const CupSourcePackage *source);

/* Sets its targets and variables, given its `cuda` and `torch`. */
void cup_source_aim(CupSourcePackage *source, const CupMachine *machine);

/* A larger archive is not downloaded just to be read, and is left to the installer. */
#define CUP_ARCHIVE_LIMIT (200 * 1000 * 1000)

/* Puts its files below `scratch`, a new folder, unless they are in one of the user's, and returns
 * the folder that holds its setup.py or pyproject.toml. It fills in a missing `digest`. Unless
 * `whole`, they are only to be read. */
char *cup_source_fetch(CupSourcePackage *source, const CupEnvironment *environment,
                       const char *scratch, gboolean whole, GError **error);

/* The names in the cache's folder "builds". */
#define CUP_BUILD_NAME "[[:xdigit:]]{12}-[[:xdigit:]]{20}"

/* The folder in the cache for this very build. The first part of its name stands for the address.
 */
char *cup_source_cache_folder(const CupSourcePackage *source);

/* The wheel in that folder, or NULL. */
char *cup_source_cached_wheel(const CupSourcePackage *source);

/* A file beside that wheel. It lists what an editable build left in the project, with sizes. */
#define CUP_BUILT_IN_PLACE "in-place.txt"
char *cup_built_in_place_line(const char *path);
