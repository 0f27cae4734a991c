#include "flow/drift.h"
#include "base/date.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "resolve/dates.h"

/* A release that comes out within this many days of a framework's was made for that one. */
#define DAYS_IN_STEP 14

/* Whether it came out after a package of the traceback that needs it. Without dates, any that the
 * failing package needs may have. */
static gboolean
has_moved_on(const GPtrArray *packages, const CupResolved *suspect, const CupImportFailure *failure)
{
    g_autoptr(GPtrArray) users = cup_texts_of(failure->package, NULL);
    cup_texts_add_all(users, failure->frames);
    CUP_EACH (const char, name, users) {
        const CupResolved *user = cup_resolved_find(packages, name);
        if (user == NULL || user == suspect)
            continue;
        gboolean dated = user->uploaded != NULL && suspect->uploaded != NULL;
        if (dated ? strcmp(suspect->uploaded, user->uploaded) >= 0
                  : cup_resolved_needs(packages, user, suspect))
            return TRUE;
    }
    return FALSE;
}

static gboolean
may_move(const CupResolved *package, const CupImportFailure *failure)
{
    return package != NULL && package->line == NULL && !cup_equal(package->name, failure->package);
}

/* A framework that was held back for the GPU's sake may be too old for the failing package. Taking
 * it back further would not help. */
static gboolean
is_outrun(const GPtrArray *packages, const CupResolved *package, const CupImportFailure *failure)
{
    const CupResolved *failing = cup_resolved_find(packages, failure->package);
    g_autofree char *its_time = cup_days_after(package->uploaded, DAYS_IN_STEP);
    return cup_is_python_package(package->name) && its_time != NULL && failing != NULL &&
           failing->uploaded != NULL && strcmp(its_time, failing->uploaded) < 0;
}

/* The packages that the message names come first, then the traceback's from the innermost out. */
static const CupResolved *
find_suspect(const GPtrArray *packages, const CupImportFailure *failure)
{
    g_autoptr(GPtrArray) names = cup_texts_new();
    cup_texts_add_all(names, failure->named);
    for (guint i = failure->frames->len; i-- > 0;)
        cup_texts_add_once(names, failure->frames->pdata[i]);
    CUP_EACH (const char, name, names) {
        const CupResolved *package = cup_resolved_find(packages, name);
        if (may_move(package, failure) && has_moved_on(packages, package, failure))
            return package;
    }
    CUP_EACH (const char, name, failure->named) {
        const CupResolved *package = cup_resolved_find(packages, name);
        if (may_move(package, failure) && !package->requested &&
            !is_outrun(packages, package, failure))
            return package;
    }
    return NULL;
}

/* The day on which the oldest party to the failure was new. If that is the failing package itself
 * and nothing it needs is later, the fault is in its own release, so the day before. */
static char *
date_when_it_worked(const GPtrArray *packages, const CupImportFailure *failure)
{
    const CupResolved *failing = cup_resolved_find(packages, failure->package);
    if (failing == NULL || failing->uploaded == NULL)
        return NULL;
    const CupResolved *oldest = failing;
    gboolean any_later = FALSE;
    CUP_EACH (const CupResolved, package, packages) {
        if (package->uploaded == NULL)
            continue;
        gboolean is_party = cup_texts_has(failure->named, package->name) ||
                            cup_texts_has(failure->frames, package->name);
        if (is_party && is_outrun(packages, package, failure))
            return cup_days_after(package->uploaded, DAYS_IN_STEP);
        if (is_party && package->requested && strcmp(package->uploaded, oldest->uploaded) < 0)
            oldest = package;
        any_later |= strcmp(package->uploaded, failing->uploaded) > 0;
    }
    return oldest != failing || any_later ? g_strdup(oldest->uploaded)
                                          : cup_days_after(failing->uploaded, -1);
}

static gboolean
was_moved(const CupCorrections *corrections, const CupResolved *package)
{
    g_autofree char *start = g_strconcat(package->name, "<", NULL);
    CUP_EACH (const char, constraint, corrections->constraints)
        if (g_str_has_prefix(constraint, start))
            return TRUE;
    return FALSE;
}

static char *
try_next(CupCorrections *corrections, const char *constraint, const CupImportFailure *failure,
         const CupResolved *suspect)
{
    cup_texts_add_once(corrections->constraints, constraint);
    if (suspect == NULL)
        return g_strdup_printf(_("%s does not import, so the next attempt takes %s."),
                               failure->package, constraint);
    return g_strdup_printf(_("%s does not import with %s %s, so the next attempt takes %s."),
                           failure->package, suspect->name, suspect->version, constraint);
}

static void
note_lost_names(CupCorrections *corrections, const CupResolved *suspect,
                const CupImportFailure *failure)
{
    g_autoptr(GPtrArray) names =
        cup_texts_split(cup_map_get(corrections->lost_names, suspect->name), " ");
    CUP_EACH (const char, name, failure->lost_names)
        cup_texts_add_once(names, name);
    g_autofree char *all = cup_texts_join(names, " ");
    if (names->len > 0)
        cup_map_set(corrections->lost_names, suspect->name, all);
}

/* The innermost package of the traceback that is older than that day. */
static const CupResolved *
find_left_behind(const GPtrArray *packages, const CupImportFailure *failure,
                 const CupResolved *suspect, const char *day)
{
    for (guint i = failure->frames->len + 1; i-- > 0;) {
        const char *name = i > 0 ? failure->frames->pdata[i - 1] : failure->package;
        const CupResolved *user = cup_resolved_find(packages, name);
        if (user != NULL && user != suspect && user->line == NULL && user->version != NULL &&
            g_strcmp0(user->uploaded, day) < 0)
            return user;
    }
    return NULL;
}

static gboolean
goes_with_framework(const CupResolved *package)
{
    return cup_is_python_package(package->name) || cup_is_runtime_wheel(package->name);
}

/* What cannot go back has to be followed by the code that counts on its old release. */
static char *
move_on(const CupResolution *resolution, const CupImportFailure *failure,
        const CupResolved *suspect, CupCorrections *corrections)
{
    gboolean has_own_day =
        suspect != NULL && suspect->uploaded != NULL && !goes_with_framework(suspect);
    g_autofree char *day = has_own_day ? cup_days_after(suspect->uploaded, DAYS_IN_STEP)
                                       : g_strdup(resolution->horizon);
    const char *moved = suspect != NULL && suspect->uploaded != NULL ? suspect->uploaded : day;
    const CupResolved *behind = find_left_behind(resolution->packages, failure, suspect, moved);
    if (behind == NULL)
        return NULL;
    g_autofree char *release = cup_resolved_release(behind);
    g_autofree char *constraint = g_strconcat(behind->name, ">", release, NULL);
    cup_map_set(corrections->days, constraint, day);
    return try_next(corrections, constraint, failure, suspect);
}

/* A framework that moved on for the GPU is the first that runs, and pins its Triton. It may also
 * have taken a newer Python, for which nothing much older than `suspect` has wheels. */
static gboolean
cannot_go_back(const CupResolution *resolution, const CupResolved *suspect)
{
    g_autofree char *adopted = cup_python_adopted(resolution->python);
    return resolution->horizon != NULL && suspect != NULL &&
           (goes_with_framework(suspect) ||
            (suspect->uploaded != NULL && g_strcmp0(suspect->uploaded, adopted) <= 0));
}

/* The package that the message names, if it was installed before and is older than the failing one.
 * It then lacks something that came later. */
static const CupResolved *
find_outdated(const GPtrArray *packages, const CupImportFailure *failure)
{
    const CupResolved *failing = cup_resolved_find(packages, failure->package);
    CUP_EACH (const char, name, failure->named) {
        const CupResolved *package = cup_resolved_find(packages, name);
        if (!may_move(package, failure) || !package->kept || goes_with_framework(package) ||
            failing == NULL || failure->lost_names->len == 0)
            continue;
        g_autofree char *its_time = cup_days_after(package->uploaded, DAYS_IN_STEP);
        if (its_time != NULL && g_strcmp0(its_time, failing->uploaded) < 0)
            return package;
    }
    return NULL;
}

/* One that was asked for stays, and the failing package goes back to its time. */
static char *
close_the_gap(const GPtrArray *packages, const CupImportFailure *failure,
              const CupResolved *outdated, CupCorrections *corrections)
{
    const CupResolved *moved =
        outdated->requested ? cup_resolved_find(packages, failure->package) : outdated;
    if (moved->line != NULL)
        return NULL;
    g_autofree char *release = cup_resolved_release(moved);
    g_autofree char *constraint =
        g_strconcat(moved->name, outdated->requested ? "<" : ">", release, NULL);
    if (outdated->requested)
        cup_take(&corrections->as_of, cup_days_after(outdated->uploaded, DAYS_IN_STEP));
    return try_next(corrections, constraint, failure, outdated);
}

char *
cup_drift_correct(const CupResolution *resolution, const CupImportFailure *failure,
                  const CupCorrections *earlier, CupCorrections *corrections)
{
    const CupResolved *outdated = find_outdated(resolution->packages, failure);
    if (outdated != NULL)
        return close_the_gap(resolution->packages, failure, outdated, corrections);
    const CupResolved *suspect = find_suspect(resolution->packages, failure);
    if (cannot_go_back(resolution, suspect))
        return move_on(resolution, failure, suspect, corrections);
    if (suspect != NULL && cup_texts_has(failure->named, suspect->name))
        note_lost_names(corrections, suspect, failure);
    g_autofree char *date = date_when_it_worked(resolution->packages, failure);
    g_autofree char *first_day = cup_python_released(resolution->python);
    gboolean predates_python = date != NULL && g_strcmp0(date, first_day) < 0;
    gboolean date_is_new = date != NULL && !predates_python &&
                           (resolution->as_of == NULL || strcmp(date, resolution->as_of) < 0);
    gboolean may_follow = predates_python && resolution->horizon != NULL;
    if (suspect != NULL && (!(date_is_new || may_follow) || !was_moved(earlier, suspect))) {
        /* The release that broke it is most likely the first of its series. */
        g_autofree char *range = cup_version_before_series(suspect->version);
        g_autofree char *constraint = g_strconcat(suspect->name, range, NULL);
        return try_next(corrections, constraint, failure, suspect);
    }
    if (!date_is_new)
        return may_follow ? move_on(resolution, failure, suspect, corrections) : NULL;
    if (corrections->as_of == NULL || strcmp(date, corrections->as_of) < 0)
        cup_set(&corrections->as_of, date);
    return g_strdup_printf(
        _("%s does not import with today's packages, so the next attempt takes those of %s."),
        failure->package, date);
}

char *
cup_drift_correct_as_advised(const CupResolution *resolution, const CupImportFailure *failure,
                             const char *constraint, const CupCorrections *earlier,
                             CupCorrections *corrections)
{
    const CupResolved *suspect = find_suspect(resolution->packages, failure);
    if (constraint == NULL || suspect == NULL || cannot_go_back(resolution, suspect) ||
        cup_texts_has(earlier->constraints, constraint))
        return cup_drift_correct(resolution, failure, earlier, corrections);
    return try_next(corrections, constraint, failure, suspect);
}

/* The wheel of NVIDIA's that asks `library` for a function that it lacks; or NULL. */
static const CupPackage *
wheel_ahead_of(const CupPython *python, const CupLibrary *library, int cuda)
{
    if (library->too_old_for == NULL || cup_library_row(library->name) == NULL)
        return NULL;
    g_autofree char *line = cup_library_requirement(cup_path_name(library->too_old_for), cuda);
    g_autofree char *name = cup_text_match(line, "\\A([\\w.-]+)");
    return name != NULL ? cup_python_package(python, name) : NULL;
}

char *
cup_drift_correct_libraries(const CupPython *python, const CupPackage *package,
                            CupCorrections *corrections)
{
    CUP_EACH (const CupBinary, binary, package->binaries) {
        CUP_EACH (const CupLibrary, library, binary->libraries) {
            const CupPackage *wheel =
                wheel_ahead_of(python, library, cup_version_part(package->cuda, 0));
            if (wheel == NULL)
                continue;
            g_ptr_array_add(corrections->constraints,
                            cup_library_wheel_before(wheel->name, wheel->version));
            return g_strdup_printf(
                _("%s %s is too new for the %s beside it, so the next attempt takes an older one."),
                wheel->name, wheel->version, library->name);
        }
    }
    return NULL;
}
