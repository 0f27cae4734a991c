/* Packages that a project's code imports and its lists leave out. An import does not tell a name on
 * an index, and a guess could install a stranger's package, so only the catalog's are added. */
#pragma once

#include "project/sources.h"

/* Adds the framework that the scripts import most, and those of its add-ons that they import, if
 * the project names no framework. `names` are those in the project's folder. */
void cup_project_add_imported_framework(CupProject *project, const CupSourceTree *tree,
                                        const GPtrArray *names);

/* Of what the README installs and the scripts import, adds a framework's add-ons. The rest may be
 * for one optional use, and is only pointed out; as is all of it if the project `is_package`. */
void cup_project_compare_with_readme(CupProject *project, const CupProject *readme,
                                     const CupSourceTree *tree, gboolean is_package);
