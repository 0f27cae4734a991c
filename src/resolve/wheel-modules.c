#include "resolve/wheel-modules.h"
#include "base/text.h"
#include "base/version.h"
#include "binary/wheel-files.h"
#include "catalog/gpu-code.h"
#include "catalog/libraries.h"
#include "catalog/windows-dlls.h"
#include "host/files.h"
#include "host/folders.h"

/* Raise it whenever the same wheel would be read differently. */
#define FORMAT 2

enum {
    /* How many heads are read, and how far in the archive's bytes: of a wheel in which nothing has
     * pointed to a GPU yet, and of one where something has. */
    PLAIN_HEADS = 2,
    PLAIN_HEAD_BYTES = 90 << 10,
    GPU_HEADS = 12,
    GPU_HEAD_BYTES = 1 << 20,
    /* Little but GPU code makes one module this large in its archive. */
    HUGE_MODULE = 80 << 20,
    METADATA_LIMIT = 256 << 10,
};

/* clang-format off */
CUP_DEFINE_RECORD(CupWheelModule, cup_wheel_module,
    CUP_FIELD_OF(CupWheelModule, member, RECORD, &cup_zip_member_schema),
    CUP_FIELD_OF(CupWheelModule, seen, RECORD, &cup_scanned_schema),
    CUP_FIELD(CupWheelModule, read, BOOL));

CUP_DEFINE_RECORD(CupWheelModules, cup_wheel_modules,
    CUP_FIELD(CupWheelModules, format, INT),
    CUP_FIELD(CupWheelModules, compiled, BOOL),
    CUP_FIELD(CupWheelModules, for_gpu, BOOL),
    CUP_FIELD(CupWheelModules, declares, BOOL),
    CUP_FIELD(CupWheelModules, cuda, TEXT),
    CUP_FIELD(CupWheelModules, held, TEXTS),
    CUP_FIELD(CupWheelModules, torches, TEXTS),
    CUP_FIELD_OF(CupWheelModules, modules, RECORDS, &cup_wheel_module_schema));
/* clang-format on */

typedef struct {
    CupScan *scan;
    CupScanned *seen;
    CupEnough enough;
    gconstpointer data;
} Reading;

static gboolean
scan_bytes(const guint8 *bytes, gsize length, gint64 packed, gpointer data)
{
    Reading *reading = data;
    if (length == 0)
        cup_scan_finish(reading->scan);
    else if (!cup_scan_feed(reading->scan, bytes, length))
        return TRUE;
    cup_scan_describe(reading->scan, reading->seen);
    return !(reading->seen->code_ends && reading->seen->links_known) &&
           !reading->enough(reading->seen, packed, reading->data);
}

gboolean
cup_wheel_module_read(CupRemoteZip *zip, CupWheelModule *module, CupEnough enough,
                      gconstpointer data, GError **error)
{
    const CupScanned *seen = &module->seen;
    if (module->read && ((seen->code_ends && seen->links_known) || enough(seen, 0, data)))
        return TRUE;
    g_autoptr(CupScan) scan = cup_scan_new();
    module->read = TRUE;
    return cup_remote_zip_read(zip, &module->member, scan_bytes,
                               &(Reading){scan, &module->seen, enough, data}, error);
}

static gboolean
is_metadata(const char *name)
{
    return g_str_has_suffix(name, ".dist-info/METADATA") && strchr(name, '/') == strrchr(name, '/');
}

static gboolean
can_matter(const char *name)
{
    return is_metadata(name) || (cup_has_binary_name(name) && !g_str_has_suffix(name, ".exe"));
}

static gboolean
matches(const char *text, const char *pattern)
{
    g_autofree char *found = cup_text_match(text, pattern);
    return found != NULL;
}

/* The description follows the fields, and often speaks of builds other than this one. */
static gboolean
append_fields(const guint8 *bytes, gsize length, gint64 packed G_GNUC_UNUSED, gpointer data)
{
    GString *text = data;
    for (gsize i = 0; i < length; i++) {
        if (bytes[i] == '\n' && text->len > 0 && text->str[text->len - 1] == '\n')
            return FALSE;
        if (bytes[i] != '\r')
            g_string_append_c(text, g_ascii_tolower((char)bytes[i]));
    }
    return text->len < METADATA_LIMIT;
}

static gboolean
read_metadata(CupRemoteZip *zip, const CupZipMember *member, CupWheelModules *wheel, GError **error)
{
#define ALWAYS_REQUIRES "^requires-dist: *(?!.*\\bextra\\b)"
    g_autoptr(GString) text = g_string_new(NULL);
    if (!cup_remote_zip_read(zip, member, append_fields, text, error))
        return FALSE;
    wheel->declares = matches(text->str, ALWAYS_REQUIRES "(nvidia-(?!ml-py)|cuda-toolkit)");
    wheel->for_gpu |= matches(text->str, ALWAYS_REQUIRES "(nvidia|cuda|torch\\b)") ||
                      matches(text->str, "^(?:name|version|summary|keywords|classifier):.*"
                                         "(cuda|gpu|nvidia|\\bcu\\d\\d)");
    if (wheel->cuda == NULL)
        wheel->cuda = cup_text_match(text->str, "^(?:name|version):.*[-_+\\d]cu(?:da)?\\.?(1\\d)");
    if (wheel->cuda == NULL)
        wheel->cuda = cup_text_match(text->str, ALWAYS_REQUIRES "nvidia-[\\w-]+-cu(1\\d)\\b");
    return TRUE;
}

/* Bundled ones are often renamed: libcudart-53d54daa.so.12.6.68. */
static gboolean
note_bundled(CupWheelModules *wheel, const char *file)
{
    g_autofree char *soname = cup_dll_soname(file);
    const CupRow *row = cup_library_row(soname);
    if (row == NULL)
        return cup_library_picks_kernels(file) || cup_library_is_drivers(file);
    cup_texts_add_once(wheel->held, cup_row_text(row, "library"));
    if (g_str_has_prefix(soname, "libcudart") && wheel->cuda == NULL)
        wheel->cuda = cup_text_match(soname, "\\.so\\.(\\d+)");
    return TRUE;
}

static void
add_module(CupWheelModules *wheel, const CupZipMember *member)
{
    const char *file = cup_path_name(member->name);
    g_autofree char *torch =
        strstr(file, "torch") != NULL ? cup_text_match(file, "torch_?(\\d+\\.\\d+\\.\\d+)") : NULL;
    wheel->compiled = TRUE;
    if (torch != NULL)
        cup_texts_add_once(wheel->torches, torch);
    gboolean bundled = note_bundled(wheel, file);
    wheel->for_gpu |= bundled || strstr(file, "cuda") != NULL || member->packed_size > HUGE_MODULE;
    if (bundled || strstr(file, "rocm") != NULL || g_str_has_suffix(file, ".dylib"))
        return;
    CupWheelModule *module = cup_wheel_module_new();
    module->member = *member;
    module->member.name = g_strdup(member->name);
    g_ptr_array_add(wheel->modules, module);
}

static int
larger_first(gconstpointer a, gconstpointer b)
{
    gint64 first = (*(CupWheelModule *const *)a)->member.packed_size;
    gint64 second = (*(CupWheelModule *const *)b)->member.packed_size;
    return (first < second) - (first > second);
}

GPtrArray *
cup_wheel_modules_by_size(const CupWheelModules *wheel)
{
    GPtrArray *modules = g_ptr_array_new();
    g_ptr_array_extend(modules, wheel->modules, NULL, NULL);
    g_ptr_array_sort(modules, larger_first);
    return modules;
}

static int
depth_of(const CupWheelModule *module)
{
    int depth = 0;
    for (const char *at = module->member.name; *at != '\0'; at++)
        depth += *at == '/';
    return MAX(depth, 1);
}

static int
shallower_first(gconstpointer a, gconstpointer b)
{
    return depth_of(*(CupWheelModule *const *)a) - depth_of(*(CupWheelModule *const *)b);
}

static gboolean
points_to_gpu(const CupScanned *seen)
{
    return seen->has_code == CUP_YES || seen->linked->len > 0 || seen->links_torch;
}

static gboolean
has_head(const CupScanned *seen, gint64 packed, gconstpointer data)
{
    const CupWheelModules *wheel = data;
    gboolean for_gpu = wheel->for_gpu || points_to_gpu(seen);
    return seen->links_known || seen->moved_links || (!for_gpu && seen->has_code == CUP_NO) ||
           packed > (for_gpu ? GPU_HEAD_BYTES : PLAIN_HEAD_BYTES);
}

static gboolean
read_heads(CupRemoteZip *zip, CupWheelModules *wheel, GError **error)
{
    g_ptr_array_sort(wheel->modules, larger_first);
    guint count = 0;
    for (; count < MIN(wheel->modules->len, wheel->for_gpu ? GPU_HEADS : PLAIN_HEADS); count++) {
        CupWheelModule *module = wheel->modules->pdata[count];
        if (!cup_wheel_module_read(zip, module, has_head, wheel, error))
            return FALSE;
        wheel->for_gpu |= points_to_gpu(&module->seen);
    }
    g_ptr_array_set_size(wheel->modules, wheel->for_gpu ? (int)count : 0);
    g_ptr_array_sort(wheel->modules, shallower_first);
    return TRUE;
}

CupWheelModules *
cup_wheel_modules_survey(CupRemoteZip *zip, GError **error)
{
    g_autoptr(GPtrArray) members = cup_remote_zip_list(zip, can_matter, error);
    if (members == NULL)
        return NULL;
    g_autoptr(CupWheelModules) wheel = cup_wheel_modules_new();
    wheel->format = FORMAT;
    CUP_EACH (const CupZipMember, member, members)
        if (!is_metadata(member->name))
            add_module(wheel, member);
    CUP_EACH (const CupZipMember, member, members)
        if (wheel->compiled && is_metadata(member->name) &&
            !read_metadata(zip, member, wheel, error))
            return NULL;
    return read_heads(zip, wheel, error) ? g_steal_pointer(&wheel) : NULL;
}

static char *
kept_path(const char *sha256)
{
    if (sha256 == NULL || strlen(sha256) != 64 || strspn(sha256, "0123456789abcdefABCDEF") != 64)
        return NULL;
    g_autofree char *name = g_strdup_printf("wheel-evidence/%s.json", sha256);
    return cup_cache_path(name);
}

CupWheelModules *
cup_wheel_modules_load(const char *sha256)
{
    g_autofree char *path = kept_path(sha256);
    g_autofree char *text = path != NULL ? cup_file_peek(path) : NULL;
    g_autoptr(CupWheelModules) wheel =
        text != NULL ? cup_record_parse(&cup_wheel_modules_schema, text, FORMAT, NULL) : NULL;
    if (wheel == NULL || wheel->format != FORMAT)
        return NULL;
    CUP_EACH (const CupWheelModule, module, wheel->modules)
        if (module->member.name == NULL)
            return NULL;
    return g_steal_pointer(&wheel);
}

/* A file that is lost or damaged only costs another reading, so a new one is not synced. */
void
cup_wheel_modules_keep(const char *sha256, const CupWheelModules *wheel)
{
    g_autofree char *path = kept_path(sha256);
    if (path == NULL)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text = cup_record_text(&cup_wheel_modules_schema, wheel);
    g_autofree char *kept = cup_file_peek(path);
    if (!cup_equal(kept, text) && cup_folder_make(folder, NULL))
        g_file_set_contents_full(path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0666, NULL);
}
