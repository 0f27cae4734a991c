/* Which unmet requirements are sure to stop an import, by the text of the scripts that it runs. */
#include "base/text.h"
#include "catalog/packages.h"
#include "probe/python/survey.h"

static gboolean
is_inside(const char *name, const char *module)
{
    gsize length = strlen(module);
    return strncmp(name, module, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

/* `imported` begins with the package, whose own scripts may supply what is missing. */
static gboolean
is_missing(const CupImportWalk *walk, const GPtrArray *imported, const char *name)
{
    if (!cup_import_walk_misses(walk, name))
        return FALSE;
    CUP_EACH (const char, module, imported)
        if (is_inside(module, imported->pdata[0]) && cup_import_walk_patches(walk, module, name))
            return FALSE;
    return TRUE;
}

static gboolean
asks_for_absent(const CupImportWalk *walk, const GPtrArray *imported, const char *distribution)
{
    CUP_EACH (const char, name, imported)
        if (strchr(name, '.') == NULL && cup_module_is_of(name, distribution) &&
            is_missing(walk, imported, name))
            return TRUE;
    return FALSE;
}

static gboolean
asks_for_lost_name(const CupImportWalk *walk, const GPtrArray *imported, const CupInstalled *needed)
{
    g_autoptr(GPtrArray) modules = cup_distribution_modules(needed->distribution);
    CUP_EACH (const char, module, modules)
        CUP_EACH (const char, name, imported)
            if (is_inside(name, module) && !g_str_equal(name, module) &&
                is_missing(walk, imported, name))
                return TRUE;
    return FALSE;
}

static gboolean
meets_version_check(const GPtrArray *imported, const CupInstalled *requirer, const char *name)
{
    g_autoptr(GPtrArray) checked = cup_package_quirks(requirer->distribution->name, "checks");
    if (!cup_texts_has(checked, name))
        return FALSE;
    g_autoptr(GPtrArray) modules = cup_distribution_modules(requirer->distribution);
    return modules->len > 0 && cup_texts_has(imported, modules->pdata[0]);
}

void
cup_survey_find_import_failures(const CupSurvey *survey, const CupInstalled *installed,
                                const GPtrArray *all_unmet)
{
    if (all_unmet->len == 0)
        return;
    /* Of several modules, none is known to be the main one. */
    g_autoptr(GPtrArray) modules = cup_distribution_modules(installed->distribution);
    if (modules->len != 1)
        return;
    g_autoptr(GPtrArray) imported = cup_import_walk_from(survey->imports, modules->pdata[0]);
    CUP_EACH (CupUnmetRequirement, unmet, all_unmet) {
        const CupInstalled *needed = g_hash_table_lookup(survey->by_name, unmet->name);
        const CupInstalled *requirer = g_hash_table_lookup(survey->by_name, unmet->by);
        unmet->stops_import |= needed == NULL
                                   ? asks_for_absent(survey->imports, imported, unmet->name)
                                   : meets_version_check(imported, requirer, unmet->name) ||
                                         asks_for_lost_name(survey->imports, imported, needed);
    }
}
