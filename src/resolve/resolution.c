#include "resolve/resolution.h"
#include "base/text.h"

static const char *const kind_names[] = {"index", "wheel", "archive", "folder", "repository", NULL};

CUP_DEFINE_RECORD(CupResolved, cup_resolved, CUP_FIELD(CupResolved, name, TEXT),
                  CUP_FIELD(CupResolved, version, TEXT),
                  CUP_FIELD_OF(CupResolved, kind, ENUM, kind_names),
                  CUP_FIELD(CupResolved, line, TEXT), CUP_FIELD(CupResolved, commit, TEXT),
                  CUP_FIELD(CupResolved, required_by, TEXTS),
                  CUP_FIELD(CupResolved, requested, BOOL),
                  CUP_FIELD(CupResolved, from_makers, BOOL), CUP_FIELD(CupResolved, kept, BOOL),
                  CUP_FIELD(CupResolved, replaces, TEXT), CUP_FIELD(CupResolved, file, TEXT),
                  CUP_FIELD(CupResolved, url, TEXT), CUP_FIELD(CupResolved, sha256, TEXT),
                  CUP_FIELD(CupResolved, size, INT64), CUP_FIELD(CupResolved, uploaded, TEXT),
                  CUP_FIELD(CupResolved, uses_gpu, BOOL), CUP_FIELD(CupResolved, cuda, TEXT),
                  CUP_FIELD(CupResolved, why, TEXT), CUP_FIELD(CupResolved, partly_runs, BOOL));

CUP_DEFINE_RECORD(CupResolution, cup_resolution,
                  CUP_FIELD_OF(CupResolution, packages, RECORDS, &cup_resolved_schema),
                  CUP_FIELD(CupResolution, python, TEXT), CUP_FIELD(CupResolution, places, TEXTS),
                  CUP_FIELD(CupResolution, removals, TEXTS),
                  CUP_FIELD(CupResolution, unseen, TEXTS), CUP_FIELD(CupResolution, as_of, TEXT),
                  CUP_FIELD(CupResolution, as_of_reason, TEXT),
                  CUP_FIELD(CupResolution, horizon, TEXT),
                  CUP_FIELD(CupResolution, outgrown, TEXTS),
                  CUP_FIELD_OF(CupResolution, sources, RECORDS, &cup_source_package_schema),
                  CUP_FIELD(CupResolution, notes, TEXTS),
                  CUP_FIELD(CupResolution, conflicts, TEXTS),
                  CUP_FIELD(CupResolution, unreachable, BOOL));

CUP_DEFINE_RECORD(CupCorrections, cup_corrections, CUP_FIELD(CupCorrections, constraints, TEXTS),
                  CUP_FIELD(CupCorrections, requirements, TEXTS),
                  CUP_FIELD(CupCorrections, as_of, TEXT), CUP_FIELD(CupCorrections, days, MAP),
                  CUP_FIELD(CupCorrections, lost_names, MAP),
                  CUP_FIELD(CupCorrections, failing_before, TEXTS),
                  CUP_FIELD(CupCorrections, downloaded, TEXTS));

CupResolved *
cup_resolved_find(const GPtrArray *packages, const char *name)
{
    CUP_EACH (CupResolved, package, packages)
        if (name != NULL && cup_equal(package->name, name))
            return package;
    return NULL;
}

gboolean
cup_resolved_needs(const GPtrArray *packages, const CupResolved *package,
                   const CupResolved *dependency)
{
    g_autoptr(GPtrArray) above = cup_texts_new();
    cup_texts_add_all(above, dependency->required_by);
    for (guint i = 0; i < above->len; i++) {
        if (cup_equal(above->pdata[i], package->name))
            return TRUE;
        const CupResolved *parent = cup_resolved_find(packages, above->pdata[i]);
        for (guint j = 0; parent != NULL && j < parent->required_by->len; j++)
            cup_texts_add_once(above, parent->required_by->pdata[j]);
    }
    return FALSE;
}

gboolean
cup_resolved_is_wheel(const CupResolved *package)
{
    return package->file != NULL && g_str_has_suffix(package->file, ".whl");
}

gboolean
cup_resolved_is_compiled_wheel(const CupResolved *package)
{
    return cup_resolved_is_wheel(package) && !g_str_has_suffix(package->file, "-any.whl");
}

const char *
cup_resolved_label(const CupResolved *package)
{
    const char *plus = package->version != NULL ? strchr(package->version, '+') : NULL;
    return plus != NULL ? plus + 1 : NULL;
}

char *
cup_resolved_release(const CupResolved *package)
{
    const char *version = package->version != NULL ? package->version : "";
    return g_strndup(version, strcspn(version, "+"));
}

char *
cup_resolved_pin(const CupResolved *package)
{
    if (package->line != NULL)
        return g_strdup(package->line);
    return g_strconcat(package->name,
                       cup_resolved_label(package) != NULL ? "==" : "===", package->version, NULL);
}

gint64
cup_resolution_size(const CupResolution *resolution, const GPtrArray *downloaded)
{
    gint64 size = 0;
    CUP_EACH (const CupResolved, package, resolution->packages)
        if (!package->kept && package->file != NULL && !cup_texts_has(downloaded, package->file))
            size += package->size;
    return size;
}

void
cup_resolution_inherit_dates(CupResolution *resolution, const CupResolution *earlier)
{
    if (resolution->horizon == NULL)
        resolution->horizon = g_strdup(earlier->horizon);
    CUP_EACH (CupResolved, package, resolution->packages) {
        const CupResolved *then = cup_resolved_find(earlier->packages, package->name);
        if (package->uploaded == NULL && then != NULL && cup_equal(then->version, package->version))
            package->uploaded = g_strdup(then->uploaded);
    }
}
