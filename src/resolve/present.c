#include "resolve/present.h"
#include "base/text.h"
#include "catalog/markers.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "host/files.h"
#include "probe/python/distributions.h"
#include "probe/python/inventory.h"
#include "project/json-path.h"

#include <archive.h>
#include <archive_entry.h>

CUP_DEFINE_RECORD(CupPresent, cup_present, CUP_FIELD(CupPresent, name, TEXT),
                  CUP_FIELD(CupPresent, version, TEXT), CUP_FIELD(CupPresent, foreign, BOOL),
                  CUP_FIELD(CupPresent, broken, BOOL), CUP_FIELD(CupPresent, requirements, TEXTS),
                  CUP_FIELD(CupPresent, editable, TEXT), CUP_FIELD(CupPresent, installed_at, INT64),
                  CUP_FIELD(CupPresent, repository, TEXT), CUP_FIELD(CupPresent, commit, TEXT),
                  CUP_FIELD(CupPresent, info, TEXT));

CupPresent *
cup_present_find(const GPtrArray *installed, const char *name)
{
    CUP_EACH (CupPresent, one, installed)
        if (cup_equal(one->name, name))
            return one;
    return NULL;
}

static gboolean
is_named(const GPtrArray *names, const CupPython *python, const char *distribution)
{
    CUP_EACH (const char, name, names) {
        const CupPackage *package = cup_python_package(python, name);
        if (g_str_equal(name, distribution) ||
            (package != NULL && cup_equal(package->distribution, distribution)))
            return TRUE;
    }
    return FALSE;
}

static void
read_origin(CupPresent *one, const CupDistribution *distribution)
{
    g_autofree char *path = g_build_filename(distribution->info, "direct_url.json", NULL);
    g_autofree char *text = cup_file_peek(path);
    g_autoptr(json_t) origin = text != NULL ? json_loads(text, 0, NULL) : NULL;
    const char *url = cup_json_text_at(origin, "url");
    const char *revision = cup_json_text_at(origin, "vcs_info.requested_revision");
    const char *part = cup_json_text_at(origin, "subdirectory");
    one->commit = g_strdup(cup_json_text_at(origin, "vcs_info.commit_id"));
    if (url != NULL && one->commit != NULL)
        one->repository =
            g_strconcat("git+", url, revision != NULL ? "@" : "", revision != NULL ? revision : "",
                        part != NULL ? "#subdirectory=" : NULL, part, NULL);
    if (url == NULL || !json_is_true(cup_json_at(origin, "dir_info.editable")))
        return;
    one->editable = g_filename_from_uri(url, NULL, NULL);
    one->installed_at = cup_file_status(path).modified;
}

GPtrArray *
cup_present_read(const CupPython *python, const GPtrArray *broken)
{
    GPtrArray *installed = cup_records_new(&cup_present_schema);
    g_autoptr(GHashTable) inventory = cup_inventory_new();
    cup_inventory_read(python->prefix, inventory);
    g_autoptr(GPtrArray) distributions = cup_distributions_list(python->sites);
    CUP_EACH (const CupDistribution, distribution, distributions) {
        if (distribution->version == NULL || !g_ascii_isdigit(distribution->version[0]) ||
            !g_ascii_isalnum(distribution->name[0]) ||
            cup_present_find(installed, distribution->name) != NULL)
            continue;
        CupPresent *one = cup_present_new();
        const char *noted = cup_map_get(inventory, distribution->name);
        one->name = g_strdup(distribution->name);
        one->version = g_strdup(distribution->version);
        one->info = g_strdup(distribution->info);
        one->foreign = noted != NULL && g_str_has_suffix(noted, CUP_INVENTORY_FOREIGN);
        if (one->foreign)
            read_origin(one, distribution);
        one->broken = is_named(broken, python, one->name);
        g_ptr_array_extend_and_steal(one->requirements,
                                     cup_distribution_requirements(distribution));
        g_ptr_array_add(installed, one);
    }
    return installed;
}

static gboolean
add_member(struct archive *zip, const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)strlen(text));
    gboolean ok = archive_write_header(zip, entry) == ARCHIVE_OK &&
                  archive_write_data(zip, text, strlen(text)) >= 0;
    archive_entry_free(entry);
    return ok;
}

static char *
metadata_of(const CupPresent *one)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", one->name,
                    one->version);
    /* uv follows no address in a dependency of an index's package, and the name is all it needs. */
    CUP_EACH (const char, line, one->requirements) {
        const char *at = strchr(line, '@');
        const char *marker = at != NULL ? strstr(at, "; ") : NULL;
        g_string_append_printf(text, "Requires-Dist: %.*s%s\n", (int)strcspn(line, "@"), line,
                               marker != NULL ? marker : "");
    }
    return g_string_free(text, FALSE);
}

/* One that libarchive cannot write is left to the indexes. */
static gboolean
write_wheel(const CupPresent *one, const char *folder, GError **error)
{
    g_autofree char *name = g_strdelimit(g_strdup(one->name), "-", '_');
    g_autofree char *info = g_strdup_printf("%s-%s.dist-info", name, one->version);
    g_autofree char *file = g_strdup_printf("%s-%s-py3-none-any.whl", name, one->version);
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *metadata = metadata_of(one);
    size_t room = strlen(metadata) + 4096, used = 0;
    g_autofree char *bytes = g_malloc(room);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    gboolean ok = archive_write_open_memory(zip, bytes, room, &used) == ARCHIVE_OK &&
                  add_member(zip, info, "METADATA", metadata) &&
                  archive_write_close(zip) == ARCHIVE_OK;
    archive_write_free(zip);
    return !ok || g_file_set_contents_full(path, bytes, (gssize)used, G_FILE_SET_CONTENTS_NONE,
                                           0600, error);
}

gboolean
cup_present_offer(const GPtrArray *installed, const char *folder, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        return TRUE;
    if (!cup_folder_make(folder, error))
        return FALSE;
    CUP_EACH (const CupPresent, one, installed)
        if (!one->broken && !write_wheel(one, folder, error))
            return FALSE;
    return TRUE;
}

gboolean
cup_present_is_compiled(const CupPresent *one)
{
    g_autofree char *text = cup_folder_peek(one->info, "WHEEL");
    return cup_matches(text, "^Tag: (?!\\S+-any\\b)");
}

gboolean
cup_present_requires(const CupPresent *one, const char *name)
{
    CUP_EACH (const char, line, one->requirements) {
        g_autofree char *typed = g_strndup(line, strcspn(line, " [(<>=!~;@"));
        g_autofree char *required = cup_package_normalize(typed);
        if (g_str_equal(required, name))
            return TRUE;
    }
    return FALSE;
}

/* Whether the requirement applies to a package that is installed with this extra, or with none. */
static CupAnswer
applies(const CupRequirement *requirement, const char *extra, const CupMachine *machine)
{
    if (requirement->marker == NULL)
        return CUP_YES;
    g_autoptr(GRegex) variable = g_regex_new("(?<![\\w'\"-])extra(?![\\w'\"-])", 0, 0, NULL);
    g_autofree char *value = g_strdup_printf("'%s'", extra != NULL ? extra : "");
    g_autofree char *marker =
        g_regex_replace_literal(variable, requirement->marker, -1, 0, value, 0, NULL);
    return marker != NULL ? cup_marker_holds(g_strstrip(marker), machine) : CUP_UNSURE;
}

gboolean
cup_present_needs(const CupPresent *one, const char *name, const CupMachine *machine)
{
    CUP_EACH (const char, line, one->requirements) {
        g_autofree char *required = cup_requires_dist_name(line);
        g_autoptr(CupRequirement) requirement =
            g_str_equal(required, name) ? cup_requirement_parse(line, NULL, NULL) : NULL;
        if (requirement != NULL && applies(requirement, NULL, machine) == CUP_YES)
            return TRUE;
    }
    return FALSE;
}

static gboolean
meets(const CupPresent *one, const CupRequirement *requirement)
{
    const char *range = requirement->range;
    const char *label = range != NULL ? strchr(range, '+') : NULL;
    return one != NULL && !one->broken &&
           (range == NULL || (cup_range_valid(range) && cup_range_allows(range, one->version))) &&
           (label == NULL || g_str_has_suffix(one->version, label));
}

gboolean
cup_present_is_consistent(const GPtrArray *installed, const CupPresent *one,
                          const CupMachine *machine)
{
    CUP_EACH (const char, line, one->requirements) {
        g_autoptr(CupRequirement) requirement =
            strstr(line, "extra") == NULL ? cup_requirement_parse(line, NULL, NULL) : NULL;
        if (requirement == NULL || applies(requirement, NULL, machine) != CUP_YES)
            continue;
        const CupPresent *other = cup_present_find(installed, requirement->name);
        if (other == NULL || (!other->broken && !meets(other, requirement)))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    const GPtrArray *installed;
    const CupMachine *machine;
    GPtrArray *packages;
    GHashTable *followed; /* "name[extra]" */
} Walk;

static gboolean follow(Walk *walk, const CupPresent *one, const char *extra);

/* `asker` is NULL for what the user asks. */
static gboolean
meet_line(Walk *walk, const char *line, const char *asker, const char *extra)
{
    /* Most lines are for extras, and are passed over unparsed. */
    const char *marker = strchr(line, ';');
    if (extra == NULL && marker != NULL && strstr(marker, "extra ==") != NULL &&
        strstr(marker, " or ") == NULL)
        return TRUE;
    g_autoptr(CupRequirement) requirement = cup_requirement_parse(line, NULL, NULL);
    CupAnswer needed =
        requirement != NULL ? applies(requirement, extra, walk->machine) : CUP_UNSURE;
    if (needed != CUP_YES)
        return needed == CUP_NO;
    const CupPresent *one = cup_present_find(walk->installed, requirement->name);
    if (!meets(one, requirement) || (asker == NULL && requirement->kind != CUP_FROM_INDEX))
        return FALSE;
    CupResolved *package = cup_resolved_find(walk->packages, one->name);
    if (package == NULL) {
        package = cup_resolved_new();
        package->name = g_strdup(one->name);
        package->version = g_strdup(one->version);
        package->kept = TRUE;
        g_ptr_array_add(walk->packages, package);
    }
    if (asker != NULL)
        cup_texts_add_once(package->required_by, asker);
    CUP_EACH (const char, wanted, requirement->extras)
        if (!follow(walk, one, wanted))
            return FALSE;
    return follow(walk, one, NULL);
}

static gboolean
follow(Walk *walk, const CupPresent *one, const char *extra)
{
    if (!g_hash_table_add(walk->followed, g_strdup_printf("%s[%s]", one->name, extra ? extra : "")))
        return TRUE;
    CUP_EACH (const char, line, one->requirements)
        if (!meet_line(walk, line, one->name, extra))
            return FALSE;
    return TRUE;
}

GPtrArray *
cup_present_meeting(const GPtrArray *installed, const GPtrArray *lines,
                    const GPtrArray *constraints, const CupMachine *machine)
{
    g_autoptr(GPtrArray) packages = cup_records_new(&cup_resolved_schema);
    g_autoptr(GHashTable) followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {installed, machine, packages, followed};
    CUP_EACH (const char, line, lines)
        if (!meet_line(&walk, line, NULL, NULL))
            return NULL;
    CUP_EACH (const char, line, constraints) {
        g_autoptr(CupRequirement) constraint = cup_requirement_parse(line, NULL, NULL);
        if (constraint == NULL ||
            (cup_resolved_find(packages, constraint->name) != NULL &&
             applies(constraint, NULL, machine) != CUP_NO &&
             !meets(cup_present_find(installed, constraint->name), constraint)))
            return NULL;
    }
    return g_steal_pointer(&packages);
}
