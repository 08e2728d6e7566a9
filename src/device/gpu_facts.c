#include "device/gpu_facts.h"

#include "base/library.h"
#include "base/memory.h"
#include "device/runtime_gpu.h"
#include "device/seating.h"

/* NVML's header is not part of every CUDA toolkit. Its functions return 0 for success. */
struct nvml {
    int (*start)(void);
    int (*stop)(void);
    int (*find_gpu)(const char *pci_address, void **gpu);
    int (*peer_status)(void *one, void *other, int ability, int *status);
};
enum { NVML_ABILITY_NVLINK = 2, NVML_STATUS_OK = 0 };

static bool start_nvml(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library && library_find(library, "nvmlInit_v2", (void *)&nvml->start) &&
           library_find(library, "nvmlShutdown", (void *)&nvml->stop) &&
           library_find(library, "nvmlDeviceGetHandleByPciBusId_v2", (void *)&nvml->find_gpu) &&
           library_find(library, "nvmlDeviceGetP2PStatus", (void *)&nvml->peer_status) && nvml->start() == 0;
}

static void *find_gpu(const struct nvml *nvml, int gpu)
{
    char address[PCI_ADDRESS_SIZE] = "";
    ON_GPU(cuda_pci_address(gpu, address, sizeof address));
    void *handle = NULL;
    return nvml->find_gpu(address, &handle) == 0 ? handle : NULL;
}

static enum gpu_link link_between(const struct nvml *nvml, int from, int to)
{
    bool is_peer = false;
    ON_GPU(is_peer = cuda_is_peer(from, to));
    if (!is_peer)
        return GPU_LINK_NONE;
    void *one = nvml ? find_gpu(nvml, from) : NULL, *other = nvml ? find_gpu(nvml, to) : NULL;
    int status = 0;
    if (!one || !other || nvml->peer_status(one, other, NVML_ABILITY_NVLINK, &status) != 0)
        return GPU_LINK_UNKNOWN;
    return status == NVML_STATUS_OK ? GPU_LINK_NVLINK : GPU_LINK_PCIE;
}

enum gpu_link *gpu_links(int count)
{
    struct nvml nvml;
    bool has_nvml = count > 1 && start_nvml(&nvml);
    enum gpu_link *links = TS_NEW(enum gpu_link, (size_t)count * count);
    for (int from = 0; from < count; from++)
        for (int to = 0; to < count; to++)
            links[from * count + to] = from == to ? GPU_LINK_SELF : link_between(has_nvml ? &nvml : NULL, from, to);
    if (has_nvml)
        nvml.stop();
    return links;
}

struct gpu_facts gpu_facts_of(int gpu)
{
    struct gpu_facts facts = {0};
    ON_GPU(cuda_read_facts(gpu, &facts));
    return facts;
}
