/* A stand-in for libcuda and for NVML, steered by variables:
 *
 *   STANDIN_GPUS      "NAME:SM:PCI_ID", between commas; the Nth is at PCI bus N + 1
 *   STANDIN_VERSION   the driver's
 *   STANDIN_CUDA      the newest CUDA that it runs, as in 13000
 *   STANDIN_INIT      what cuInit does: return this number, "hang", "crash", or succeed "late"
 *   STANDIN_NVML      the same for nvmlInit
 *   STANDIN_VGPU      the virtualization mode: 2 in a vGPU guest
 *   STANDIN_MEMORY    the first GPU's "UNCORRECTED_ERRORS,REMAP_PENDING,REMAP_FAILED"
 *   STANDIN_NVLINKS   for each GPU a digit: how many of its four links are up
 *   STANDIN_P2P       set if the GPUs can read each other's memory
 *   STANDIN_MARK      a file to create on being loaded
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    char name[96];
    int sm;
    unsigned id;
} gpus[16];
static int count, visible[16], visible_count;

static const char *
setting(const char *name)
{
    return getenv(name) != NULL ? getenv(name) : "";
}

__attribute__((constructor)) static void
load(void)
{
    FILE *mark = fopen(setting("STANDIN_MARK"), "w");
    if (mark != NULL)
        fclose(mark);
    const char *next = setting("STANDIN_GPUS");
    for (int length; sscanf(next, "%95[^:]:%d:%x%n", gpus[count].name, &gpus[count].sm,
                            &gpus[count].id, &length) == 3;
         count++)
        next += length + (next[length] == ',');
}

static int
start(const char *behaviour)
{
    puts("a driver may print anything");
    while (strcmp(behaviour, "hang") == 0)
        sleep(1);
    if (strcmp(behaviour, "late") == 0)
        sleep(7); /* past one of the probe's deadlines, and within two */
    if (strcmp(behaviour, "crash") == 0)
        raise(SIGKILL);
    return atoi(behaviour);
}

int
cuInit(unsigned flags)
{
    int status = start(setting("STANDIN_INIT"));
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    for (int index, length; mask != NULL && sscanf(mask, "%d%n", &index, &length) == 1 &&
                            index >= 0 && index < count && visible_count < count;
         mask += length + (mask[length] == ','))
        visible[visible_count++] = index;
    for (; mask == NULL && visible_count < count; visible_count++)
        visible[visible_count] = visible_count;
    return status != 0 || visible_count > 0 ? status : 100;
}

#define ANSWER(signature, ...)                                                                     \
    int signature                                                                                  \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return 0;                                                                                  \
    }

/* clang-format off */
ANSWER(cuDriverGetVersion(int *cuda), *cuda = atoi(setting("STANDIN_CUDA")))
ANSWER(cuDeviceGetCount(int *n), *n = visible_count)
ANSWER(cuDeviceGet(int *gpu, int index), *gpu = visible[index])
ANSWER(cuDeviceGetName(char *name, int size, int gpu), snprintf(name, size, "%s", gpus[gpu].name))
ANSWER(cuDeviceGetPCIBusId(char *id, int size, int gpu),
       snprintf(id, size, "0000:%02X:00.0", gpu + 1))
ANSWER(cuDeviceGetAttribute(int *value, int which, int gpu),
       *value = which == 75 ? gpus[gpu].sm / 10 : gpus[gpu].sm % 10)
ANSWER(cuDeviceTotalMem_v2(size_t *bytes, int gpu), *bytes = 79ULL << 30)

int nvmlInit_v2(void) { return start(setting("STANDIN_NVML")); }
ANSWER(nvmlSystemGetDriverVersion(char *text, unsigned size),
       snprintf(text, size, "%s", setting("STANDIN_VERSION")))
ANSWER(nvmlDeviceGetCount_v2(unsigned *n), *n = count)
ANSWER(nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t *gpu), *gpu = index)
ANSWER(nvmlDeviceGetName(size_t gpu, char *name, unsigned size),
       snprintf(name, size, "%s", gpus[gpu].name))
ANSWER(nvmlDeviceGetUUID(size_t gpu, char *uuid, unsigned size),
       snprintf(uuid, size, "GPU-%08zx-0000-0000-0000-000000000000", gpu + 0xa0))
ANSWER(nvmlDeviceGetCudaComputeCapability(size_t gpu, int *major, int *minor),
       *major = gpus[gpu].sm / 10, *minor = gpus[gpu].sm % 10)
ANSWER(nvmlDeviceGetPciInfo_v3(size_t gpu, unsigned *pci),
       pci[5] = gpu + 1, pci[7] = gpus[gpu].id << 16 | 0x10de)
ANSWER(nvmlDeviceGetVirtualizationMode(size_t gpu, int *mode), *mode = atoi(setting("STANDIN_VGPU")))
ANSWER(nvmlDeviceGetMemoryInfo(size_t gpu, unsigned long long *memory),
       memory[0] = 80ULL << 30, memory[2] = 2ULL << 30)
ANSWER(nvmlDeviceGetTemperature(size_t gpu, int sensor, unsigned *degrees), *degrees = 41)
/* clang-format on */

int
nvmlDeviceGetTotalEccErrors(size_t gpu, int type, int counter, unsigned long long *errors)
{
    return gpu != 0 || sscanf(setting("STANDIN_MEMORY"), "%llu", errors) != 1;
}

int
nvmlDeviceGetRemappedRows(size_t gpu, unsigned *corrected, unsigned *uncorrected, unsigned *pending,
                          unsigned *failed)
{
    return sscanf(setting("STANDIN_MEMORY"), "%*u,%u,%u", pending, failed) != 2;
}

int
nvmlDeviceGetNvLinkState(size_t gpu, unsigned link, unsigned *active)
{
    if (link >= 4 || gpu >= strlen(setting("STANDIN_NVLINKS")))
        return 3;
    *active = '0' + link < setting("STANDIN_NVLINKS")[gpu];
    return 0;
}

int
nvmlDeviceGetP2PStatus(size_t gpu, size_t peer, int capability, int *status)
{
    *status = getenv("STANDIN_P2P") == NULL;
    return 0;
}
