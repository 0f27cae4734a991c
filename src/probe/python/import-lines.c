#include "probe/python/import-lines.h"
#include "base/text.h"
#include "host/files.h"

/* `import torch` runs about a thousand. */
#define MOST_SCRIPTS 6000

/* Lines that are not indented. Long strings are matched so as to pass over them. */
static const char statement[] = "\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|"
                                "^(?:from +([\\w.]+) +)?import +(?|\\(([^)]*)|([^\\n#;]*))";

/* The ways in which a script gets names that its text does not spell. */
static const char makes_names[] = "import +\\*|__getattr__|__path__|sys\\.modules|"
                                  "\\b(?:globals|locals|vars|exec|setattr)\\(";

struct CupImportWalk {
    GPtrArray *folders;
    GRegex *statement;
    GHashTable *imports; /* from a module to the dotted names that its script imports, as texts */
    guint scripts;
};

CupImportWalk *
cup_import_walk_new(GPtrArray *folders)
{
    CupImportWalk *walk = g_new(CupImportWalk, 1);
    *walk = (CupImportWalk){
        g_ptr_array_ref(folders), NULL,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    return walk;
}

void
cup_import_walk_free(CupImportWalk *walk)
{
    g_clear_pointer(&walk->statement, g_regex_unref);
    g_hash_table_unref(walk->imports);
    g_ptr_array_unref(walk->folders);
    g_free(walk);
}

/* Returns its text, or NULL; and in `package` what its relative imports start from. */
static char *
read_module(const CupImportWalk *walk, const char *module, char **package)
{
    g_autofree char *below = g_strdelimit(g_strdup(module), ".", '/');
    g_autofree char *as_package = g_strconcat(below, "/__init__.py", NULL);
    g_autofree char *as_file = g_strconcat(below, ".py", NULL);
    const char *dot = strrchr(module, '.');
    CUP_EACH (const char, folder, walk->folders) {
        char *text = cup_folder_peek(folder, as_package);
        gsize length = text != NULL ? strlen(module) : dot != NULL ? (gsize)(dot - module) : 0;
        if (text != NULL || (text = cup_folder_peek(folder, as_file)) != NULL) {
            *package = g_strndup(module, length);
            return text;
        }
    }
    return NULL;
}

/* "..nn" in the package "torch.optim" is "torch.nn". NULL if it leads outside. */
static char *
absolute_name(const char *package, const char *name)
{
    gsize dots = strspn(name, ".");
    if (dots == 0)
        return g_strdup(name);
    g_autofree char *base = g_strdup(package);
    for (gsize i = 1; i < dots; i++) {
        char *dot = strrchr(base, '.');
        *(dot != NULL ? dot : base) = '\0';
    }
    return *base != '\0' ? g_strjoin(".", base, name[dots] != '\0' ? name + dots : NULL, NULL)
                         : NULL;
}

/* `names` is as in "a.b as c, d". What is taken `from` a package may be modules too. */
static void
add_statement(GPtrArray *imports, const char *from, const char *names)
{
    if (from != NULL)
        cup_texts_add(imports, from);
    g_autoptr(GPtrArray) items = cup_texts_split(names, ",");
    CUP_EACH (const char, item, items) {
        g_autofree char *name = cup_text_match(item, "\\A\\s*([a-zA-Z_][\\w.]*)");
        if (name != NULL)
            g_ptr_array_add(imports,
                            from != NULL ? g_strjoin(".", from, name, NULL) : g_strdup(name));
    }
}

static void
read_imports(CupImportWalk *walk, const char *module, GPtrArray *imports)
{
    g_autofree char *package = NULL;
    g_autofree char *text =
        walk->scripts < MOST_SCRIPTS ? read_module(walk, module, &package) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (text == NULL)
        return;
    if (walk->scripts++ == 0)
        walk->statement = cup_regex_for_bytes(statement, G_REGEX_MULTILINE | G_REGEX_OPTIMIZE);
    for (g_regex_match(walk->statement, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        if (g_match_info_get_match_count(match) < 3)
            continue;
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *names = g_match_info_fetch(match, 2);
        g_autofree char *from = *written != '\0' ? absolute_name(package, written) : NULL;
        if (from != NULL || *written == '\0')
            add_statement(imports, from, names);
    }
}

static const GPtrArray *
imports_of(CupImportWalk *walk, const char *module)
{
    GPtrArray *imports = g_hash_table_lookup(walk->imports, module);
    if (imports == NULL) {
        imports = cup_texts_new();
        read_imports(walk, module, imports);
        g_hash_table_insert(walk->imports, g_strdup(module), imports);
    }
    return imports;
}

/* With the packages that it is in, which are imported first. */
static void
add_module(GPtrArray *reached, GHashTable *seen, const char *module)
{
    for (gsize end = 0; module[end] != '\0';) {
        end += 1 + strcspn(module + end + 1, ".");
        g_autofree char *name = g_strndup(module, end);
        if (g_hash_table_contains(seen, name))
            continue;
        g_hash_table_add(seen, name);
        g_ptr_array_add(reached, g_steal_pointer(&name));
    }
}

GPtrArray *
cup_import_walk_from(CupImportWalk *walk, const char *module)
{
    GPtrArray *reached = cup_texts_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_module(reached, seen, module);
    for (guint i = 0; i < reached->len; i++) {
        const GPtrArray *imports = imports_of(walk, reached->pdata[i]);
        CUP_EACH (const char, name, imports)
            add_module(reached, seen, name);
    }
    return reached;
}

/* As a folder, a script or a compiled module. */
static gboolean
has_file(const CupImportWalk *walk, const char *module)
{
    g_autofree char *below = g_strdelimit(g_strdup(module), ".", '/');
    g_autofree char *pattern = g_strconcat(below, ".*", NULL);
    CUP_EACH (const char, folder, walk->folders) {
        if (cup_folder_has(folder, below))
            return TRUE;
        g_autoptr(GPtrArray) files = cup_glob(folder, pattern);
        if (files->len > 0)
            return TRUE;
    }
    return FALSE;
}

gboolean
cup_import_walk_patches(const CupImportWalk *walk, const char *module, const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *last = dot != NULL ? dot + 1 : name;
    g_autofree char *package = NULL;
    g_autofree char *text = read_module(walk, module, &package);
    g_autofree char *pattern = g_strdup_printf(
        "\\.%s *=[^=]|(?:setattr\\([\\w.]+, *|sys\\.modules(?:\\[|\\.setdefault\\())['\"](?:[\\w.]+\\.)?%s['\"]",
        last, last);
    return text != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

gboolean
cup_import_walk_misses(const CupImportWalk *walk, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (dot == NULL)
        return !has_file(walk, name);
    g_autofree char *parent = g_strndup(name, dot - name);
    g_autofree char *package = NULL;
    g_autofree char *text = read_module(walk, parent, &package);
    g_autofree char *word = g_strdup_printf("\\b%s\\b", dot + 1);
    /* Python gives every module names such as __file__. */
    return text != NULL && !g_str_has_prefix(dot + 1, "__") &&
           !g_regex_match_simple(word, text, G_REGEX_RAW, 0) && !cup_matches(text, makes_names) &&
           !has_file(walk, name);
}
