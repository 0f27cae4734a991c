#include "probe/python/survey.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/libraries.h"
#include "catalog/markers.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "host/files.h"
#include "probe/python/sites.h"

static void
installed_free(gpointer data)
{
    CupInstalled *installed = data;
    g_hash_table_unref(installed->needs);
    g_clear_pointer(&installed->binaries, g_ptr_array_unref);
    g_free(installed);
}

/* As that of transformers[torch], where torch is installed. */
static gboolean
is_extra_for_framework(const CupSurvey *survey, const char *marker)
{
    const char *test = marker != NULL ? strstr(marker, "extra") : NULL;
    if (test == NULL)
        return FALSE;
    const char *name = test + strlen("extra") + strspn(test + strlen("extra"), " ='\"");
    g_autofree char *extra = g_strndup(name, strcspn(name, "'\""));
    return g_hash_table_contains(survey->by_name, extra) &&
           cup_package_has_role(extra, "framework");
}

static void
read_needs(const CupSurvey *survey, CupInstalled *installed)
{
    g_autoptr(GPtrArray) lines = cup_distribution_requirements(installed->distribution);
    CUP_EACH (const char, line, lines) {
        const char *marker = strchr(line, ';');
        installed->is_front_end |= is_extra_for_framework(survey, marker);
        if (marker != NULL && (strstr(marker, "extra") != NULL ||
                               cup_marker_holds(marker + 1, survey->machine) != CUP_YES))
            continue;
        g_autofree char *name = cup_requires_dist_name(line);
        g_autofree char *range = cup_requires_dist_range(line);
        installed->is_front_end |= cup_package_has_role(name, "framework");
        CupInstalled *needed = g_hash_table_lookup(survey->by_name, name);
        if (needed != NULL && needed != installed)
            needed->is_required = TRUE;
        const char *earlier = cup_map_get(installed->needs, name);
        if (earlier == NULL || *earlier == '\0')
            cup_map_set(installed->needs, name, range);
    }
}

/* The first folder on the path wins, and there the newest, as a failed upgrade leaves the older. */
static void
add_distribution(CupSurvey *survey, CupDistribution *distribution)
{
    CupInstalled *installed = g_hash_table_lookup(survey->by_name, distribution->name);
    if (installed == NULL) {
        installed = g_new0(CupInstalled, 1);
        installed->distribution = distribution;
        installed->needs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_ptr_array_add(survey->installed, installed);
        g_hash_table_insert(survey->by_name, distribution->name, installed);
    } else if (g_str_equal(installed->distribution->site, distribution->site)) {
        installed->has_stale_twin = TRUE;
        if (cup_version_compare(distribution->version, installed->distribution->version) > 0)
            installed->distribution = distribution;
    }
}

CupSurvey *
cup_survey_new(CupMachine *machine, const GPtrArray *distributions)
{
    g_autofree char *library = cup_sites_standard_library(&machine->python);
    g_autoptr(GPtrArray) folders = cup_texts_of(library, NULL);
    cup_texts_add_all(folders, machine->python.sites);
    CupSurvey *survey = g_new(CupSurvey, 1);
    *survey = (CupSurvey){machine, g_ptr_array_new_with_free_func(installed_free),
                          g_hash_table_new(g_str_hash, g_str_equal),
                          .imports = cup_import_walk_new(folders)};
    CUP_EACH (CupDistribution, distribution, distributions)
        add_distribution(survey, distribution);
    CUP_EACH (CupInstalled, installed, survey->installed)
        read_needs(survey, installed);
    return survey;
}

void
cup_survey_free(CupSurvey *survey)
{
    g_clear_pointer(&survey->libraries, g_hash_table_unref);
    cup_import_walk_free(survey->imports);
    g_hash_table_unref(survey->by_name);
    g_ptr_array_unref(survey->installed);
    g_free(survey);
}

GPtrArray *
cup_front_ends_list(const CupMachine *machine)
{
    CupMachine borrowed = *machine;
    g_autoptr(GPtrArray) distributions = cup_distributions_list(machine->python.sites);
    g_autoptr(CupSurvey) survey = cup_survey_new(&borrowed, distributions);
    GPtrArray *names = cup_texts_new();
    CUP_EACH (CupInstalled, installed, survey->installed)
        if (installed->is_front_end && cup_survey_binaries(survey, installed)->len == 0 &&
            !cup_folder_has(installed->distribution->info, "direct_url.json"))
            cup_texts_add(names, installed->distribution->name);
    return names;
}

const GPtrArray *
cup_survey_binaries(const CupSurvey *survey, CupInstalled *installed)
{
    if (installed->binaries == NULL)
        installed->binaries =
            cup_distribution_binaries(installed->distribution, survey->machine->python.sites);
    return installed->binaries;
}

const char *
cup_survey_library(CupSurvey *survey, const char *name)
{
    if (survey->libraries == NULL) {
        survey->libraries = g_hash_table_new(g_str_hash, g_str_equal);
        CUP_EACH (CupInstalled, installed, survey->installed) {
            const GPtrArray *paths = cup_survey_binaries(survey, installed);
            CUP_EACH (char, path, paths)
                g_hash_table_insert(survey->libraries, (gpointer)cup_path_name(path), path);
        }
    }
    return cup_library_row(name) == NULL ? g_hash_table_lookup(survey->libraries, name) : NULL;
}

const char *
cup_survey_unmet_owner(const CupSurvey *survey, const CupInstalled *installed, const char *library)
{
    GHashTableIter iter;
    gpointer name, range;
    g_hash_table_iter_init(&iter, installed->needs);
    while (g_hash_table_iter_next(&iter, &name, &range)) {
        CupInstalled *there = g_hash_table_lookup(survey->by_name, name);
        if (there == NULL || there->distribution->version == NULL || !cup_range_valid(range) ||
            cup_range_allows(range, there->distribution->version))
            continue;
        const GPtrArray *paths = cup_survey_binaries(survey, there);
        CUP_EACH (const char, path, paths)
            if (g_str_equal(cup_path_name(path), library))
                return name;
    }
    return NULL;
}

gboolean
cup_installed_finds_wheels(const CupInstalled *installed)
{
    GHashTableIter iter;
    gpointer name;
    g_hash_table_iter_init(&iter, installed->needs);
    while (g_hash_table_iter_next(&iter, &name, NULL))
        if (cup_package_is_cuda_part(name) || g_str_equal(name, "cuda-pathfinder"))
            return TRUE;
    return FALSE;
}
