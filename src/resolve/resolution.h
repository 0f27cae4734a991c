/* Every Python package that a request comes to on one machine, each with its file. */
#pragma once

#include "plan/solve.h"
#include "project/project.h"
#include "resolve/source-package.h"

typedef struct {
    char *name;
    char *version; /* with its local label; NULL until a folder or a repository has been built */
    CupRequirementKind kind;
    char *line;             /* for any but an index's: the requirement, with its address */
    char *commit;           /* a repository's */
    GPtrArray *required_by; /* names */
    gboolean requested;
    gboolean from_makers; /* `line` names a wheel that cudaup found on its makers' page */

    gboolean kept;  /* it is installed and sound: nothing to do */
    char *replaces; /* the installed version that it takes the place of */

    char *file; /* a wheel's or a source archive's name; NULL if it was not looked up */
    char *url;
    char *sha256;
    gint64 size;    /* 0 when unknown */
    char *uploaded; /* "2024-01-30", where its index tells */

    gboolean uses_gpu;
    char *cuda; /* the major version that its GPU code is built with, if its files were read */
    char *why;  /* where there is more to say than who needs it */
    gboolean partly_runs; /* it has no code for this GPU, and what needs it can do without */
} CupResolved;
CUP_DECLARE_RECORD(CupResolved, cup_resolved)

typedef struct {
    GPtrArray *packages; /* CupResolved; empty when there are conflicts */
    char *python;        /* "3.12"; in a refusal, the one that got furthest */
    GPtrArray *places;   /* the makers' pages that some of them come from; see pages.h */
    GPtrArray *removals; /* installed packages that own the same files as one of them */
    /* Requirements whose own needs only a build can tell. They are resolved after the question. */
    GPtrArray *unseen;
    GPtrArray *sources; /* CupSourcePackage: the packages that cudaup builds */
    char *as_of;        /* the date that versions were chosen for, or NULL */
    char *as_of_reason; /* "the date of its last commit"; NULL if it was given */
    char *horizon;      /* where a framework had to move on for the GPU: the date of that move */
    GPtrArray *notes;
    GPtrArray *conflicts;
    gboolean unreachable; /* the conflict is that an index did not answer */
    /* Pins that would be compiled, though they have wheels for an older Python. */
    GPtrArray *outgrown;
} CupResolution;
CUP_DECLARE_RECORD(CupResolution, cup_resolution)

/* What failed attempts to install have taught. */
typedef struct {
    GPtrArray *constraints;  /* "name<1.2", "name>1.2" or a pin */
    GPtrArray *requirements; /* NVIDIA's wheels that turned out to be needed */
    char *as_of;
    GHashTable *days; /* from a constraint that moves a package on to the day that it moves to */
    GHashTable
        *lost_names; /* from a package to what imports missed in it: "arrays.old arrays.io.load" */
    GPtrArray *failing_before; /* installed packages that did not import before anything changed */
    GPtrArray *downloaded;     /* the names of their files, which the installer's cache now holds */
} CupCorrections;
CUP_DECLARE_RECORD(CupCorrections, cup_corrections)

/* In a list of CupResolved; NULL if it has none of that name. */
CupResolved *cup_resolved_find(const GPtrArray *packages, const char *name);

/* Whether `package` needs `dependency`, directly or through others. */
gboolean cup_resolved_needs(const GPtrArray *packages, const CupResolved *package,
                            const CupResolved *dependency);

gboolean cup_resolved_is_wheel(const CupResolved *package);
/* Whether its file is a wheel that was made for one platform. */
gboolean cup_resolved_is_compiled_wheel(const CupResolved *package);

/* The local label of its version, such as "cu126"; or NULL. */
const char *cup_resolved_label(const CupResolved *package);

/* Its version without that label. */
char *cup_resolved_release(const CupResolved *package);

/* The requirement that nothing else meets: "torch===2.6.0" is not met by 2.6.0+cpu. */
char *cup_resolved_pin(const CupResolved *package);

/* The bytes that installing it downloads, as far as the indexes tell, but for the files named. */
gint64 cup_resolution_size(const CupResolution *resolution, const GPtrArray *downloaded);

/* What an earlier part of the same install put in place has no dates of its own any more. */
void cup_resolution_inherit_dates(CupResolution *resolution, const CupResolution *earlier);
