/* Which modules an import is sure to bring in, read from the text of the scripts. */
#pragma once

#include "base/base.h"

typedef struct CupImportWalk CupImportWalk;

/* `folders` are those that modules are found in, in order. */
CupImportWalk *cup_import_walk_new(GPtrArray *folders);
void cup_import_walk_free(CupImportWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CupImportWalk, cup_import_walk_free)

/* Follows the import statements that stand under no condition, from `module` on. Returns the dotted
 * names that they ask for, the nearest first; "a.b" may be a module or a name in one. No script is
 * read twice in one walk. */
GPtrArray *cup_import_walk_from(CupImportWalk *walk, const char *module);

/* Whether the script of `module` may put such a name in place, as one does to mend a dependency. */
gboolean cup_import_walk_patches(const CupImportWalk *walk, const char *module, const char *name);

/* Whether such a name is sure not to be in the walk's folders. */
gboolean cup_import_walk_misses(const CupImportWalk *walk, const char *name);
