/* The functions that the table in ladder.c names. */
#pragma once

#include "verify/ladder.h"

/* nvcc.c */
const char *cup_missing_nvcc(const CupMachine *machine);
void cup_run_nvcc(const CupClimb *climb, CupCheck *check);
/* The toolkit that those checks build with, or NULL. */
const CupToolkit *cup_checked_toolkit(const CupMachine *machine);
/* Runs a build of hello.cu; FALSE if that fails `check`. */
gboolean cup_run_hello(const CupClimb *climb, CupCheck *check, const char *program);

/* msbuild.c */
const char *cup_missing_msbuild(const CupMachine *machine);
void cup_run_msbuild(const CupClimb *climb, CupCheck *check);

/* libraries.c */
const char *cup_missing_cublas(const CupMachine *machine);
const char *cup_missing_cudnn(const CupMachine *machine);
void cup_run_cublas(const CupClimb *climb, CupCheck *check);
void cup_run_cudnn(const CupClimb *climb, CupCheck *check);

/* frameworks.c */
/* Why a Python package cannot be checked, or NULL. */
char *cup_missing_package(const CupMachine *machine, const char *name);
const char *cup_missing_pyg(const CupMachine *machine);
void cup_run_framework(const CupClimb *climb, CupCheck *check);
void cup_pass_framework(CupCheck *check, const char *title);
void cup_pass_pyg(CupCheck *check, const char *title);
GStrv cup_framework_environment(CupTarget target);
extern const char *const cup_target_names[];

/* imports-check.c */
const char *cup_missing_imports(const CupMachine *machine);
void cup_run_imports(const CupClimb *climb, CupCheck *check);
void cup_run_front_ends(const CupClimb *climb, CupCheck *check);

/* jobs.c */
const char *cup_missing_triton(const CupMachine *machine);
void cup_pass_compile(CupCheck *check, const char *title);
void cup_pass_dataloader(CupCheck *check, const char *title);
void cup_pass_nccl(CupCheck *check, const char *title);
void cup_run_burn(const CupClimb *climb, CupCheck *check);

/* profilers.c */
const char *cup_missing_ncu(const CupMachine *machine);
const char *cup_missing_nsys(const CupMachine *machine);
void cup_run_ncu(const CupClimb *climb, CupCheck *check);
void cup_run_nsys(const CupClimb *climb, CupCheck *check);
