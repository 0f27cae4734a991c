/* What the distributions' Requires-Dist say about the GPU packages. */
#include "base/text.h"
#include "catalog/packages.h"
#include "catalog/range.h"
#include "probe/python/packages.h"
#include "probe/python/survey.h"

/* conda and the system's package managers meet requirements under names of their own. */
static gboolean
is_from_wheel(const CupDistribution *distribution)
{
    g_autofree char *installer = cup_distribution_installer(distribution);
    return cup_equal(installer, "pip") || cup_equal(installer, "uv") ||
           cup_equal(installer, "Poetry") || cup_equal(installer, "pdm");
}

static gboolean
is_met(const CupSurvey *survey, const char *name, const char *range)
{
    const CupInstalled *there = g_hash_table_lookup(survey->by_name, name);
    if (there != NULL) {
        const char *version = there->distribution->version;
        return version == NULL || there->has_stale_twin || cup_range_allows(range, version) ||
               !cup_range_valid(range);
    }
    /* Another build of it will do: tensorflow-cpu for tensorflow. */
    return cup_python_package(&survey->machine->python, cup_distribution_package(name)) != NULL ||
           cup_module_is_there(survey->machine->python.sites, name);
}

/* With a `version`, only the ranges that allow it count. */
static void
note_ranges(const CupSurvey *survey, GHashTable *notes, const char *name, const char *version)
{
    if (g_hash_table_contains(notes, name))
        return;
    g_autoptr(GPtrArray) ranges = cup_texts_new();
    CUP_EACH (const CupInstalled, installed, survey->installed) {
        const char *range = cup_map_get(installed->needs, name);
        if (range != NULL && cup_range_valid(range) &&
            (version == NULL || cup_range_allows(range, version)))
            cup_texts_add_once(ranges, range);
    }
    g_autofree char *joined = cup_texts_join(ranges, ",");
    g_autofree char *simplest = cup_range_simplify(joined);
    if (ranges->len > 0)
        cup_map_set(notes, name, simplest);
}

static void
note_accepted(const CupSurvey *survey, const char *name)
{
    const CupInstalled *there = g_hash_table_lookup(survey->by_name, name);
    if (there != NULL && there->distribution->version != NULL)
        note_ranges(survey, survey->machine->python.accepted, name, there->distribution->version);
}

/* The loader's results say more about NVIDIA's libraries than their versions do. */
static void
add_unmet(const CupSurvey *survey, const CupInstalled *installed, const char *name, GPtrArray *all)
{
    const char *range = cup_map_get(installed->needs, name);
    if (installed->has_stale_twin || cup_package_is_cuda_part(name) ||
        is_met(survey, name, range) || !is_from_wheel(installed->distribution))
        return;
    const CupInstalled *there = g_hash_table_lookup(survey->by_name, name);
    CupUnmetRequirement *unmet = cup_unmet_requirement_new();
    *unmet = (CupUnmetRequirement){g_strdup(installed->distribution->name), g_strdup(name),
                                   g_strdup(range),
                                   g_strdup(there != NULL ? there->distribution->version : NULL),
                                   cup_equal(installed->unfit_need, name)};
    g_ptr_array_add(all, unmet);
    note_accepted(survey, name);
    note_ranges(survey, survey->machine->python.required, name, NULL);
}

static gboolean
is_gpu_package(const CupInstalled *installed)
{
    const CupPackage *package = installed->package;
    return package != NULL && (package->uses_gpu || package->links_torch ||
                               cup_package_has_role(package->name, "framework") ||
                               cup_package_quirk(package->name, "base") != NULL);
}

/* One that does its GPU work through a framework, and has no line of its own so far. */
static gboolean
is_front_end(const CupInstalled *installed)
{
    return installed->is_front_end && installed->package == NULL;
}

/* Any other distribution that several of those and the GPU packages need is charged to the first.
 */
static void
check_with_needs(const CupSurvey *survey, CupInstalled *root, GPtrArray *unmet, GHashTable *seen)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, root);
    for (guint i = 0; i < queue->len; i++) {
        const CupInstalled *installed = queue->pdata[i];
        g_autoptr(GPtrArray) names = cup_texts_keys(installed->needs);
        CUP_EACH (const char, name, names) {
            CupInstalled *needed = g_hash_table_lookup(survey->by_name, name);
            add_unmet(survey, installed, name, unmet);
            /* What the wrong release requires is beside the point. */
            if (needed != NULL && !is_gpu_package(needed) && !is_front_end(needed) &&
                is_met(survey, name, cup_map_get(installed->needs, name)) &&
                g_hash_table_add(seen, needed))
                g_ptr_array_add(queue, needed);
        }
    }
    cup_survey_find_import_failures(survey, root, unmet);
}

static gboolean
holds_code(const CupInstalled *installed)
{
    return installed != NULL && installed->package != NULL &&
           !cup_package_is_known(installed->package->name) &&
           installed->package->code.sass->len + installed->package->code.ptx->len > 0;
}

/* As in sglang and sglang-kernel, or cudf-cu13 and libcudf-cu13. */
static gboolean
is_named_after(const CupInstalled *needed, const CupInstalled *requirer)
{
    return strstr(needed->distribution->name,
                  cup_distribution_package(requirer->distribution->name)) != NULL;
}

/* Whether `requirer` has nothing but `needed` to do its GPU work with. */
static gboolean
relies_on(const CupSurvey *survey, const CupInstalled *requirer, const CupInstalled *needed)
{
    if (holds_code(requirer))
        return FALSE;
    if (is_named_after(needed, requirer))
        return TRUE;
    g_autoptr(GPtrArray) names = cup_texts_keys(requirer->needs);
    CUP_EACH (const char, name, names) {
        const CupInstalled *other = g_hash_table_lookup(survey->by_name, name);
        if (other != needed && holds_code(other))
            return FALSE;
    }
    return TRUE;
}

/* What only an accessory relies on is an accessory too. */
static gboolean
is_relied_on(const CupSurvey *survey, const CupInstalled *needed, GHashTable *seen)
{
    gboolean required = FALSE;
    if (!g_hash_table_add(seen, (gpointer)needed))
        return FALSE;
    CUP_EACH (const CupInstalled, requirer, survey->installed) {
        if (requirer == needed ||
            !g_hash_table_contains(requirer->needs, needed->distribution->name))
            continue;
        required = TRUE;
        if (relies_on(survey, requirer, needed) && is_relied_on(survey, requirer, seen))
            return TRUE;
    }
    return !required;
}

/* One that requires the builds for two versions of CUDA picks one as it runs. */
static gboolean
is_one_of_two_builds(const CupSurvey *survey, const CupInstalled *installed)
{
    const char *name = installed->distribution->name;
    int cuda = cup_name_cuda(name);
    for (int other = cuda - 1; cuda != 0 && other <= cuda + 1; other += 2) {
        g_autofree char *twin_name = cup_name_for_cuda(name, other);
        const CupInstalled *twin =
            twin_name != NULL ? g_hash_table_lookup(survey->by_name, twin_name) : NULL;
        if (twin != NULL && twin->is_required && installed->is_required)
            return TRUE;
    }
    return FALSE;
}

/* A framework without its GPU plugin, which only packages with other compiled code require. */
static gboolean
serves_a_side_job(const CupSurvey *survey, const CupInstalled *framework)
{
    const char *name = framework->package->name;
    if (cup_package_quirk(name, "gpu-code") == NULL || framework->package->cuda != NULL)
        return FALSE;
    CUP_EACH (CupInstalled, requirer, survey->installed)
        if (g_hash_table_contains(requirer->needs, name) &&
            (holds_code(requirer) || strstr(requirer->distribution->name, name) != NULL ||
             cup_survey_binaries(survey, requirer)->len == 0))
            return FALSE;
    return framework->is_required;
}

/* It is listed only if it lacks something. */
static void
check_front_end(const CupSurvey *survey, CupInstalled *installed, GHashTable *seen)
{
    CupPython *python = &survey->machine->python;
    const char *name = installed->distribution->name;
    if (!is_front_end(installed) || cup_python_package(python, name) != NULL)
        return;
    g_autoptr(GPtrArray) unmet = cup_records_new(&cup_unmet_requirement_schema);
    check_with_needs(survey, installed, unmet, seen);
    if (unmet->len == 0)
        return;
    CupPackage *package = cup_distribution_read(installed->distribution, name);
    g_ptr_array_extend_and_steal(package->unmet, g_steal_pointer(&unmet));
    g_ptr_array_add(python->packages, package);
}

void
cup_survey_check_requirements(CupSurvey *survey)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    CUP_EACH (CupInstalled, installed, survey->installed) {
        if (!is_gpu_package(installed))
            continue;
        check_with_needs(survey, installed, installed->package->unmet, checked);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        if (!cup_package_is_known(installed->package->name))
            installed->package->is_accessory =
                !is_relied_on(survey, installed, seen) || is_one_of_two_builds(survey, installed);
        else
            installed->package->is_accessory = serves_a_side_job(survey, installed);
    }
    CUP_EACH (CupInstalled, installed, survey->installed)
        check_front_end(survey, installed, checked);
    note_accepted(survey, "numpy");
}
