/* What an environment holds, as a resolution has to respect it. */
#pragma once

#include "machine/machine.h"
#include "resolve/resolution.h"

typedef struct {
    char *name;
    char *version;
    gboolean foreign;        /* no index could give it back, so nothing replaces it unasked */
    gboolean broken;         /* it must not be kept */
    GPtrArray *requirements; /* its own, as lines */
    char *editable;          /* the folder that it is an editable install of, or NULL */
    gint64 installed_at;     /* for such a one, as a file's time */
    char *repository;        /* the git address that it was installed from, or NULL */
    char *commit;
    char *info; /* the folder of its metadata */
} CupPresent;
CUP_DECLARE_RECORD(CupPresent, cup_present)

/* The distributions (CupPresent) that `python` imports. Those named in `broken` are marked. */
GPtrArray *cup_present_read(const CupPython *python, const GPtrArray *broken);

/* NULL if there is none of that name. */
CupPresent *cup_present_find(const GPtrArray *installed, const char *name);

/* Makes `folder`, unless it is there, with a wheel for each sound one that holds only its metadata.
 * uv then knows builds that no index has: conda's, a folder's, or one from a site that is out of
 * reach. */
gboolean cup_present_offer(const GPtrArray *installed, const char *folder, GError **error);

/* Whether what it requires is there, so that requiring it again brings in no old conflict. */
gboolean cup_present_is_consistent(const GPtrArray *installed, const CupPresent *one,
                                   const CupMachine *machine);

/* Whether its wheel was made for one platform. */
gboolean cup_present_is_compiled(const CupPresent *one);

/* Whether it has `name` among its requirements, under any marker or extra. */
gboolean cup_present_requires(const CupPresent *one, const char *name);

/* Whether it requires `name` on this machine, without an extra. */
gboolean cup_present_needs(const CupPresent *one, const char *name, const CupMachine *machine);

/* If the installed packages surely meet these lines, all that follows from them and the
 * constraints: those packages (CupResolved, all kept). Otherwise NULL. */
GPtrArray *cup_present_meeting(const GPtrArray *installed, const GPtrArray *lines,
                               const GPtrArray *constraints, const CupMachine *machine);
