/* What a project's tree tells: its CUDA code, and its date. */
#pragma once

#include "project/project.h"

typedef struct {
    gboolean has_cuda_sources;
    gboolean cmake_enables_cuda;
    GPtrArray *extensions; /* the sub-folders whose setup.py builds a CUDA extension of torch */
    GPtrArray *scripts;    /* its first Python files */
} CupSourceTree;
CUP_DECLARE_RECORD(CupSourceTree, cup_source_tree)

/* The paths of the files among the first 50,000 names, nearest first. It follows no link, and
 * leaves out hidden folders, environments, data sets and the folders named in `skipped`. */
GPtrArray *cup_source_files(const char *folder, const char *const *skipped);

CupSourceTree *cup_source_tree_read(const char *folder);

/* Sets the project's date to that of the last commit in `folder` that changed more than documents,
 * if git tracks `file` there. NULL stands for any file. */
void cup_project_take_commit_date(CupProject *project, const char *folder, const char *file);
