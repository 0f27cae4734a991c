#include "resolve/source-package.h"
#include "base/text.h"
#include "host/files.h"
#include "host/folders.h"
#include "host/tree.h"
#include "host/unpack.h"
#include "net/checkout.h"
#include "net/download.h"
#include "net/http.h"
#include "resolve/installer.h"

#include <glib/gstdio.h>

static const char *const kind_names[] = {"index", "wheel", "archive", "folder", "repository", NULL};

/* clang-format off */
CUP_DEFINE_RECORD(CupSourcePackage, cup_source_package,
    CUP_FIELD(CupSourcePackage, name, TEXT),
    CUP_FIELD(CupSourcePackage, version, TEXT),
    CUP_FIELD_OF(CupSourcePackage, kind, ENUM, kind_names),
    CUP_FIELD(CupSourcePackage, line, TEXT),
    CUP_FIELD(CupSourcePackage, address, TEXT),
    CUP_FIELD(CupSourcePackage, file, TEXT),
    CUP_FIELD(CupSourcePackage, sha256, TEXT),
    CUP_FIELD(CupSourcePackage, size, INT64),
    CUP_FIELD(CupSourcePackage, uploaded, TEXT),
    CUP_FIELD(CupSourcePackage, digest, TEXT),
    CUP_FIELD(CupSourcePackage, date, TEXT),
    CUP_FIELD(CupSourcePackage, editable, BOOL),
    CUP_FIELD(CupSourcePackage, extras, TEXTS),
    CUP_FIELD(CupSourcePackage, dependencies_known, BOOL),
    CUP_FIELD_OF(CupSourcePackage, needs, RECORD, &cup_build_needs_schema),
    CUP_FIELD(CupSourcePackage, python, TEXT),
    CUP_FIELD(CupSourcePackage, torch, TEXT),
    CUP_FIELD(CupSourcePackage, cuda, TEXT),
    CUP_FIELD(CupSourcePackage, targets, TEXTS),
    CUP_FIELD(CupSourcePackage, variables, TEXTS),
    CUP_FIELD(CupSourcePackage, settings, TEXTS),
    CUP_FIELD(CupSourcePackage, tool_constraints, TEXTS),
    CUP_FIELD(CupSourcePackage, pending, BOOL),
    CUP_FIELD(CupSourcePackage, wheel, TEXT),
    CUP_FIELD(CupSourcePackage, installed, TEXT),
    CUP_FIELD(CupSourcePackage, next_wheel, TEXT),
    CUP_FIELD(CupSourcePackage, release_for_torch, TEXT));
/* clang-format on */

const char *
cup_source_title(const CupSourcePackage *source)
{
    return source->name != NULL ? source->name : cup_path_name(source->address);
}

static gboolean
write_piece(G_GNUC_UNUSED gint64 offset, const char *bytes, gsize length,
            G_GNUC_UNUSED gint64 total, gpointer file, GError **error)
{
    return (ftell(file) <= CUP_ARCHIVE_LIMIT && fwrite(bytes, 1, length, file) == length) ||
           cup_fail(error, _("a source archive is too large to be read ahead"));
}

/* A plan downloads in silence, and gives up at once. */
static gboolean
download_archive(const CupSourcePackage *source, const char *url, const char *path, gboolean whole,
                 GError **error)
{
    if (whole) {
        g_autoptr(GPtrArray) downloads = cup_records_new(&cup_download_schema);
        CupDownload *download = cup_download_new();
        g_ptr_array_add(downloads, download);
        cup_texts_add(download->urls, url);
        download->path = g_strdup(path);
        download->size = source->size;
        return cup_download_all(downloads, NULL, NULL, error);
    }
    FILE *file = g_fopen(path, "wb");
    if (file == NULL)
        return cup_fail_to_write(path, error);
    gboolean ok = cup_http_stream(url, 0, write_piece, file, error);
    return fclose(file) == 0 ? ok : ok && cup_fail_to_write(path, error);
}

static char *
unpack_archive(CupSourcePackage *source, const CupEnvironment *environment, const char *scratch,
               gboolean whole, GError **error)
{
    g_autofree char *url = cup_url_with_credentials(environment, source->address);
    g_autofree char *local = cup_url_local_path(url);
    g_autofree char *archive =
        local != NULL ? g_strdup(local) : g_build_filename(scratch, "archive", NULL);
    if (local == NULL &&
        (!cup_folder_make(scratch, error) || !download_archive(source, url, archive, whole, error)))
        return NULL;
    g_autofree char *digest = cup_file_sha256(archive, error);
    const char *expected = source->sha256 != NULL ? source->sha256 : source->digest;
    if (digest == NULL)
        return NULL;
    if (expected != NULL && g_ascii_strcasecmp(expected, digest) != 0) {
        cup_fail(error, _("the source of %s does not have the SHA-256 that is asked for"),
                 cup_source_title(source));
        return NULL;
    }
    cup_set(&source->digest, digest);
    g_autofree char *folder = g_build_filename(scratch, "source", NULL);
    return cup_unpack(archive, folder, 1, error) ? g_steal_pointer(&folder) : NULL;
}

char *
cup_source_fetch(CupSourcePackage *source, const CupEnvironment *environment, const char *scratch,
                 gboolean whole, GError **error)
{
    if (source->kind == CUP_FROM_REPOSITORY)
        return cup_checkout(source->address, source->digest, scratch, whole,
                            source->digest == NULL ? &source->digest : NULL, error);
    if (source->kind != CUP_FROM_FOLDER)
        return unpack_archive(source, environment, scratch, whole, error);
    return g_strdup(source->address);
}

char *
cup_source_cache_folder(const CupSourcePackage *source)
{
    g_autoptr(GPtrArray) facts = cup_texts_new();
    const char *texts[] = {source->digest, source->python, source->torch, source->cuda,
                           source->editable ? "editable" : NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        cup_texts_add(facts, texts[i] != NULL ? texts[i] : "-");
    cup_texts_add_all(facts, source->targets);
    cup_texts_add_all(facts, source->variables);
    cup_texts_add_all(facts, source->settings);
    g_autofree char *all = cup_texts_join(facts, "\n");
    g_autofree char *build = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    g_autofree char *origin = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, source->kind == CUP_FROM_INDEX ? source->name : source->address, -1);
    g_autofree char *name =
        g_strdup_printf("builds" G_DIR_SEPARATOR_S "%.12s-%.20s", origin, build);
    return cup_cache_path(name);
}

char *
cup_built_in_place_line(const char *path)
{
    CupFileStatus status = cup_file_status(path);
    return g_strdup_printf("%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT " %s", status.size,
                           status.modified, path);
}

char *
cup_source_cached_wheel(const CupSourcePackage *source)
{
    g_autofree char *folder = cup_source_cache_folder(source);
    g_autofree char *list = cup_folder_peek(folder, CUP_BUILT_IN_PLACE);
    g_autoptr(GPtrArray) lines = cup_texts_split(list, "\n");
    CUP_EACH (const char, line, lines) {
        const char *space = strchr(line, ' ');
        g_autofree char *now = space != NULL ? cup_built_in_place_line(space + 1) : NULL;
        if (!cup_equal(now, line))
            return NULL;
    }
    g_autoptr(GPtrArray) wheels = cup_glob(folder, "*.whl");
    return wheels->len == 1 ? g_strdup(wheels->pdata[0]) : NULL;
}
