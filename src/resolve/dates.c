#include "resolve/dates.h"
#include "base/date.h"
#include "base/table.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/packages.h"
#include "project/json-path.h"
#include "resolve/pylock.h"

/* Most packages have wheels for a Python a year after it came out, and keep them for three more. */
#define DAYS_UNTIL_ADOPTED 365
#define DAYS_UNTIL_DROPPED (4 * 365)
#define DAYS_UNTIL_RETIRED (5 * 365)
/* What goes with a release follows within some weeks. */
#define DAYS_FOR_ADD_ONS 45
#define MOST_ROUNDS 12
#define FIRST_PYTHON_WITHOUT_SETUPTOOLS "3.12"

/* Whatever the date, these should be current: they decide which servers are trusted. */
static const char *const always_current[] = {
    "certifi", "urllib3", "requests", "idna", "charset-normalizer", NULL};

static char *
today(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%F");
}

/* NULL for a Python that the table lacks. */
static char *
days_after_python(const char *python, int days)
{
    g_autofree char *series = cup_version_minor(python);
    CUP_EACH (const CupRow, row, cup_table("python-dates"))
        if (cup_equal(cup_row_text(row, "version"), series))
            return cup_days_after(cup_row_text(row, "date"), days);
    return NULL;
}

char *
cup_python_released(const char *python)
{
    return days_after_python(python, 0);
}

char *
cup_python_adopted(const char *python)
{
    return days_after_python(python, DAYS_UNTIL_ADOPTED);
}

gboolean
cup_python_is_retired(const char *python)
{
    g_autofree char *now = today();
    g_autofree char *retired = days_after_python(python, DAYS_UNTIL_RETIRED);
    return retired != NULL && strcmp(retired, now) < 0;
}

/* 0 if it was in use on that day; otherwise higher, the further it is from that. */
static int
distance_from(const char *python, const char *date)
{
    g_autofree char *adopted = cup_python_adopted(python);
    g_autofree char *dropped = days_after_python(python, DAYS_UNTIL_DROPPED);
    int minor = cup_version_part(python, 1);
    if (adopted == NULL || strcmp(date, adopted) < 0)
        return minor;
    return strcmp(date, dropped) > 0 ? 1000 - minor : 0;
}

static int
compare_for_date(gconstpointer a, gconstpointer b, gpointer date)
{
    return distance_from(*(char *const *)a, date) - distance_from(*(char *const *)b, date);
}

void
cup_pythons_sort_for_date(GPtrArray *pythons, const char *date)
{
    g_ptr_array_sort_with_data(pythons, compare_for_date, (gpointer)date);
}

/* The requirements that name an oldest release. One old pin among many open lines tells nothing,
 * unless it is a framework's, so then there are none. */
static GPtrArray *
bounded_lines(const CupAttempt *attempt)
{
    GPtrArray *lines = cup_texts_new();
    guint listed = 0, pinned = 0;
    gboolean pins_framework = FALSE;
    CUP_EACH (const CupRequirement, requirement, attempt->resolver->project->requirements) {
        if (requirement->kind != CUP_FROM_INDEX || requirement->origin == NULL ||
            !cup_requirement_may_apply(requirement, &attempt->machine))
            continue;
        listed++;
        g_autofree char *bound = cup_text_match(requirement->range, "([=~>]=\\d[^,+]*)");
        if (bound == NULL)
            continue;
        cup_texts_addf(lines, "%s%s", requirement->name, bound);
        pinned += *bound != '>';
        pins_framework |= *bound != '>' && cup_is_python_package(requirement->name);
    }
    if (!pins_framework && (pinned == 0 || 2 * pinned < listed))
        g_ptr_array_set_size(lines, 0);
    return lines;
}

static gboolean
remove_lines_of(GPtrArray *lines, const char *name)
{
    guint before = lines->len;
    for (guint i = before; name != NULL && i-- > 0;) {
        g_autofree char *own = g_strndup(lines->pdata[i], strcspn(lines->pdata[i], "=~>"));
        if (g_str_equal(own, name))
            g_ptr_array_remove_index(lines, i);
    }
    return lines->len < before;
}

/* A pin that has no file for any of the Pythons is passed over. */
static json_t *
oldest_files(const CupAttempt *attempt, GPtrArray *lines, const GPtrArray *pythons,
             const char **python)
{
    g_autoptr(GPtrArray) options = cup_texts_of("--resolution=lowest-direct", NULL);
    guint at = 0;
    for (guint round = 0; lines->len > 0 && round < MOST_ROUNDS + pythons->len; round++) {
        g_autoptr(GError) error = NULL;
        *python = pythons->pdata[at];
        CupUvQuestion question = {*python, lines, .options = options};
        json_t *entries = cup_uv_files(attempt->resolver->uv, &question, &error);
        if (!g_error_matches(error, CUP_UV_ERROR, CUP_UV_UNSATISFIABLE))
            return entries;
        g_autofree char *name = cup_text_match(error->message, "you require ([\\w.-]+)");
        if (strstr(error->message, "Python") != NULL && at + 1 < pythons->len)
            at++;
        else if (!remove_lines_of(lines, name))
            return NULL;
    }
    return NULL;
}

char *
cup_date_of_pins(const CupAttempt *attempt, const GPtrArray *pythons, char **reason)
{
    g_autoptr(GPtrArray) lines = bounded_lines(attempt);
    CupWheelTarget target = cup_attempt_target(attempt);
    g_autoptr(json_t) entries = oldest_files(attempt, lines, pythons, &target.python);
    g_autofree char *date = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        g_autoptr(CupResolved) package = cup_resolved_new();
        if (!cup_pylock_choose(entry, &target, NULL, package) ||
            g_strcmp0(package->uploaded, date) <= 0)
            continue;
        cup_set(&date, package->uploaded);
        cup_take(reason, g_strdup_printf(
                             _("soon after %s %s came out, the newest release that it calls for"),
                             json_string_value(json_object_get(entry, "name")), package->version));
    }
    char *written = cup_days_after(date, DAYS_FOR_ADD_ONS);
    g_autofree char *now = today();
    if (g_strcmp0(written, now) >= 0)
        g_clear_pointer(&written, g_free);
    return written;
}

gboolean
cup_attempt_prefer_date(CupAttempt *attempt, const char *date)
{
    /* A Python that is younger than the project has no wheels of that day. */
    g_autofree char *adopted = cup_python_adopted(attempt->python);
    const char *day =
        attempt->resolver->date_is_stated || g_strcmp0(adopted, date) < 0 ? date : adopted;
    attempt->brings_setuptools =
        cup_version_compare(attempt->python, FIRST_PYTHON_WITHOUT_SETUPTOOLS) < 0 &&
        attempt->resolver->project->files->len > 0 && !attempt->resolver->project->no_deps &&
        !attempt->resolver->project->require_hashes;
    gboolean found =
        cup_attempt_resolve(attempt, day) && attempt->packages->len + attempt->unseen->len > 0;
    attempt->brings_setuptools &= found && cup_resolved_find(attempt->packages, "setuptools");
    if (!found)
        return FALSE;
    CUP_EACH (const CupResolved, package, attempt->packages) {
        if (package->line != NULL || package->kept ||
            g_strv_contains(always_current, package->name))
            continue;
        g_autofree char *pin = g_strconcat(package->name, "==", package->version, NULL);
        cup_attempt_prefer(attempt, pin);
    }
    return TRUE;
}

void
cup_attempt_set_horizon(CupAttempt *attempt, const char *pin)
{
    const char *range = strchr(pin, '=');
    g_autofree char *name = g_strndup(pin, range - pin);
    gboolean is_torch = g_str_equal(name, "torch");
    g_autoptr(CupResolved) release =
        is_torch ? NULL : cup_attempt_newest_wheel(attempt, name, range);
    const char *came_out = is_torch          ? cup_torch_release_date(range + strlen("=="))
                           : release != NULL ? release->uploaded
                                             : NULL;
    cup_attempt_recall_unbuilt(attempt);
    cup_take(&attempt->horizon, cup_days_after(came_out, DAYS_FOR_ADD_ONS));
}

char *
cup_attempt_release_on(const CupAttempt *attempt, const char *requirement, const char *day)
{
    g_autoptr(GPtrArray) options = cup_texts_new();
    if (day != NULL)
        cup_texts_addf(options, "--exclude-newer=%s", day);
    g_autoptr(GPtrArray) lines = cup_texts_of(requirement, NULL);
    CupUvQuestion question = {attempt->python, lines, .options = options};
    g_autoptr(json_t) entries = cup_uv_files(attempt->resolver->uv, &question, NULL);
    return g_strdup(cup_json_text_at(json_array_get(entries, 0), "version"));
}

char *
cup_attempt_release_for_torch(const CupAttempt *attempt, const CupSourcePackage *source,
                              const CupResolved *torch)
{
    g_autofree char *release = cup_resolved_release(torch);
    const char *listed = cup_torch_release_date(release);
    const char *came_out = listed != NULL ? listed : torch->uploaded;
    if (g_strcmp0(came_out, source->uploaded) <= 0 ||
        g_strcmp0(came_out, attempt->resolver->as_of) <= 0)
        return NULL;
    /* An index that gives no dates would show nothing on any day. */
    g_autofree char *day =
        source->uploaded != NULL ? cup_days_after(came_out, DAYS_FOR_ADD_ONS) : NULL;
    g_autofree char *later = g_strconcat(source->name, ">", source->version, NULL);
    return cup_attempt_release_on(attempt, later, day);
}

void
cup_attempt_prefer_moved_on(CupAttempt *attempt)
{
    const CupCorrections *corrections = attempt->resolver->corrections;
    CUP_EACH (const char, constraint, corrections->constraints) {
        const char *day = cup_map_get(corrections->days, constraint);
        if (day == NULL)
            continue;
        g_autofree char *name = g_strndup(constraint, strcspn(constraint, ">"));
        g_autofree char *then = cup_attempt_release_on(attempt, constraint, day);
        g_autofree char *pin = then != NULL ? g_strconcat(name, "==", then, NULL) : NULL;
        if (pin != NULL)
            cup_attempt_prefer(attempt, pin);
        if (g_strcmp0(day, attempt->horizon) > 0)
            cup_set(&attempt->horizon, day);
    }
    if (attempt->horizon == NULL)
        return;
    cup_attempt_recall_unbuilt(attempt);
    cup_attempt_prefer_date(attempt, attempt->horizon);
}
