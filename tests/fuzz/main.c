#include "fuzz.h"
#include "machine/snapshot.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(const FuzzInput *input);
    const char *file; /* where in the working folder the input must lie, if anywhere */
} Target;

static const Target targets[] = {
    {"binary", fuzz_binary, "binary"},
    {"ld-cache", fuzz_ld_cache, "etc/ld.so.cache"},
    {"scan", fuzz_scan},
    {"zip", fuzz_zip, "a.whl"},
    {"imports", fuzz_imports, "site/package/__init__.py"},
    {"names", fuzz_names},
    {"log", fuzz_log},
    {"snapshot", fuzz_snapshot},
    {"fleet", fuzz_fleet},
    {"manifest", fuzz_manifest, "cuda/redist/redistrib_12.4.1.json"},
    {"index-page", fuzz_index_page, "index.html"},
    {"lock", fuzz_lock},
    {"toml", fuzz_project, "pyproject.toml"},
    {"uv-lock", fuzz_project, "uv.lock"},
    {"yaml", fuzz_project, "environment.yml"},
    {"ini", fuzz_project, "setup.cfg"},
    {"setup-py", fuzz_project, "setup.py"},
    {"readme", fuzz_project, "README.md"},
    {"pip-lines", fuzz_project, "requirements.txt"},
    {"profile", fuzz_profile},
};

static const Target *target;
static FuzzInput current;
static int input_file;

/* ASan cannot see a read past the end of a mapped file, so the linker sends the parsers to
 * libFuzzer's copy of the input, which is on the heap. */
char *__wrap_g_mapped_file_get_contents(GMappedFile *file);

char *
__wrap_g_mapped_file_get_contents(GMappedFile *file G_GNUC_UNUSED)
{
    return current.size > 0 ? (char *)current.data : NULL;
}

/* GLib drops its table of interned strings whenever that grows, which would be reported as a leak.
 */
const char *__wrap_g_intern_string(const char *text);

const char *
__wrap_g_intern_string(const char *text)
{
    return text != NULL ? g_ref_string_new_intern(text) : NULL;
}

const CupMachine *
fuzz_machine(void)
{
    static CupMachine *machine;
    if (machine == NULL)
        machine = cup_snapshot_parse(
            "{\"format\": 1, \"machine\": {\"system\": {\"platform\": \"linux-x86_64\"},"
            "\"gpus\": [{\"name\": \"H100\", \"sm\": 90}], \"python\": {\"version\": \"3.12.3\"}}}",
            NULL);
    return machine;
}

/* Output loses its control characters, so the input may spell the word with those in between. */
static gboolean
spells_null(const FuzzInput *input)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    for (gsize i = 0; i < input->size; i++)
        if (g_ascii_isalpha(input->data[i]))
            g_string_append_c(letters, (char)input->data[i]);
    return strstr(letters->str, "null") != NULL;
}

void
fuzz_check_wording(const FuzzInput *input, const json_t *result)
{
    g_autofree char *text = json_dumps(result, JSON_INDENT(1));
    const char *found = strstr(text, "(null)");
    if (found == NULL || spells_null(input))
        return;
    const char *line = g_strrstr_len(text, found - text, "\n") + 1;
    g_critical("a NULL was formatted: %.*s", (int)strcspn(line, "\n"), line);
}

/* GLib's own way to stop is a signal that libFuzzer does not catch, and the input would be lost. */
static void
abort_on_complaint(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    g_log_default_handler(domain, level, message, data);
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
        abort();
}

int
LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++)
        if (cup_equal(targets[i].name, g_getenv("CUDAUP_FUZZ")))
            target = &targets[i];
    if (target == NULL)
        g_error("CUDAUP_FUZZ names no target");
    g_log_set_default_handler(abort_on_complaint, NULL);
    if (target->file != NULL) {
        current.path = g_canonicalize_filename(target->file, NULL);
        g_autofree char *folder = g_path_get_dirname(current.path);
        g_mkdir_with_parents(folder, 0700);
        input_file = g_open(current.path, O_WRONLY | O_CREAT, 0600);
    }
    return 0;
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    current = (FuzzInput){data, size, text, current.path};
    if (current.path != NULL)
        g_assert_true(pwrite(input_file, data, size, 0) == (gssize)size &&
                      ftruncate(input_file, size) == 0);
    target->run(&current);
    return 0;
}

/* Changed bytes seldom get past the JSON parser to the rules, so snapshots mostly change by field.
 */
size_t
LLVMFuzzerCustomMutator(guint8 *data, size_t size, size_t limit, unsigned seed)
{
    gboolean by_field = target->run == fuzz_snapshot && seed % 16 != 0;
    g_autoptr(json_t) json = by_field ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    json_t *machine = json_object_get(json, "machine");
    if (!json_is_object(machine))
        return LLVMFuzzerMutate(data, size, limit);
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    for (int left = g_rand_int_range(chance, 1, 6); left > 0; left--)
        fuzz_change_record(&cup_machine_schema, machine, chance);
    return MIN(json_dumpb(json, (char *)data, limit, JSON_COMPACT), limit);
}
