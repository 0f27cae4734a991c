/* What is read of a wheel: its table of members, a library as it streams past, and its scripts. */
#include "base/text.h"
#include "binary/scan.h"
#include "fuzz.h"
#include "net/remote-zip.h"
#include "probe/python/import-lines.h"

#define MOST_UNPACKED (1 << 20)

void
fuzz_scan(const FuzzInput *input)
{
    g_autoptr(CupScan) scan = cup_scan_new();
    gsize piece = 1 + input->size % 257 * 13;
    for (gsize at = 0; at < input->size; at += piece) {
        gsize length = MIN(piece, input->size - at);
        g_autofree guint8 *bytes = g_memdup2(input->data + at, length);
        g_autoptr(CupScanned) so_far = cup_scanned_new();
        if (cup_scan_feed(scan, bytes, length))
            cup_scan_describe(scan, so_far);
    }
    cup_scan_finish(scan);
    g_autoptr(CupScanned) scanned = cup_scanned_new();
    cup_scan_describe(scan, scanned);
}

static gboolean
is_any_name(const char *name G_GNUC_UNUSED)
{
    return TRUE;
}

static gboolean
count_bytes(const guint8 *bytes, gsize length, gint64 packed G_GNUC_UNUSED, gpointer data)
{
    gsize *unpacked = data;
    g_free(g_memdup2(bytes, length));
    *unpacked += length;
    return *unpacked < MOST_UNPACKED;
}

void
fuzz_zip(const FuzzInput *input)
{
    g_autofree char *path = g_canonicalize_filename(input->path, NULL);
    g_autofree char *url = g_filename_to_uri(path, NULL, NULL);
    g_autoptr(CupRemoteZip) zip = cup_remote_zip_new(url, 0);
    g_autoptr(GPtrArray) members = cup_remote_zip_list(zip, is_any_name, NULL);
    gsize unpacked = 0;
    for (guint i = 0; members != NULL && i < members->len; i++)
        cup_remote_zip_read(zip, members->pdata[i], count_bytes, &unpacked, NULL);
}

void
fuzz_imports(const FuzzInput *input G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) folders = cup_texts_of("site", NULL);
    g_autoptr(CupImportWalk) walk = cup_import_walk_new(folders);
    g_autoptr(GPtrArray) names = cup_import_walk_from(walk, "package");
    CUP_EACH (const char, name, names)
        if (cup_import_walk_misses(walk, name))
            cup_import_walk_patches(walk, "package", name);
}
