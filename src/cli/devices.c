#include "cli/bench.h"
#include "cli/placement.h"
#include "device/gpu_facts.h"
#include "device/node.h"

#include <stdlib.h>
#include <unistd.h>

static const struct option_form options[] = {
    {"--bench", NULL, "Measure arithmetic, memory, transfers to a GPU, reading from disk, and messages between ranks"},
    {"--folder", "FOLDER", "Where each rank puts the 64 MB that it reads (default: TMPDIR, or /tmp)"},
    {0},
};

static void describe_gpu(const struct node *node, int gpu, FILE *lines)
{
    const struct gpu_facts facts = gpu_facts_of(gpu);
    const struct gpu_site site = node_gpu_site(node, gpu);
    char *near = node_list_cores(&site.near);
    fprintf(lines, "GPU %d: %s, compute capability %d.%d, %d multiprocessors at %d MHz\n", gpu, facts.name, facts.major,
            facts.minor, facts.multiprocessors, facts.megahertz);
    fprintf(lines, "    Memory            %.1f GiB%s, at most %.0f GB/s; %zu MiB of L2 cache\n",
            (double)facts.memory_bytes / (1 << 30), facts.corrects_errors ? " with ECC" : "",
            1e-9 * facts.peak_bandwidth, facts.cache_bytes >> 20);
    fprintf(lines, "    Place             PCI %s, near %s%s\n", site.address, *near ? "cores " : "no known core", near);
    free(near);
}

static void describe_links(int gpus, FILE *lines)
{
    static const char *const names[] = {[GPU_LINK_NONE] = "none",
                                        [GPU_LINK_PCIE] = "PCIe",
                                        [GPU_LINK_NVLINK] = "NVLink",
                                        [GPU_LINK_UNKNOWN] = "peer",
                                        [GPU_LINK_SELF] = "-"};
    enum gpu_link *links = gpu_links(gpus);
    fprintf(lines, "Peer access\n    from \\ to");
    for (int to = 0; to < gpus; to++)
        fprintf(lines, " %7d", to);
    for (int from = 0; from < gpus; from++) {
        fprintf(lines, "\n    %-9d", from);
        for (int to = 0; to < gpus; to++)
            fprintf(lines, " %7s", names[links[from * gpus + to]]);
    }
    fputc('\n', lines);
    free(links);
}

static void describe_node(const struct device *device, const char *host, FILE *lines)
{
    struct node node = node_open();
    const struct node_counts counts = node_count(&node);
    const int gpus = device_gpu_count();
    fprintf(lines, "Node %s\nCores: %d, with %s kernels; physical cores: %d, sockets: %d, memory nodes: %d\n", host,
            counts.cores, isa_name(device->isa), counts.physical_cores, counts.sockets, counts.memories);
    if (node.quota > 0)
        fprintf(lines, "The container allows the time of %d\n", node.quota);
    fprintf(lines, "GPUs: %d\n", gpus);
    for (int gpu = 0; gpu < gpus; gpu++)
        describe_gpu(&node, gpu, lines);
    if (gpus > 0)
        describe_links(gpus, lines);
    node_close(&node);
}

static void describe_mpi(const struct comm *comm, FILE *lines)
{
    char *library = comm_library_name();
    fprintf(lines, "MPI: %s\nMPI can send from GPU memory: %s\n", library, comm_cuda_support(comm));
    free(library);
}

static void describe_rank(const struct invocation *invocation, const char *host, FILE *lines)
{
    const struct device *device = invocation->device;
    char *seat = placement_describe(&invocation->seat);
    fprintf(lines, "Rank %d on %s: ", comm_rank(invocation->comm), host);
    if (device->is_gpu)
        fprintf(lines, "GPU %d, ", device->gpu);
    fprintf(lines, "%s; %s\n", device->name, seat);
    free(seat);
}

static const char *scratch_folder(const struct invocation *invocation)
{
    const char *folder = option_text(&invocation->options, "--folder");
    folder = folder ? folder : getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static int list_devices(const struct invocation *invocation, struct error *error)
{
    struct comm *comm = invocation->comm;
    if (invocation->operand_count > 0) {
        error_set(error, "`tessera devices` takes no operand, but was given `%s`", invocation->operands[0]);
        return EXIT_FAILURE;
    }
    char host[256] = "", *text = NULL;
    size_t length = 0;
    gethostname(host, sizeof host - 1);
    FILE *lines = open_memstream(&text, &length);
    TS_REQUIRE(lines);
    if (comm_rank(comm) == ROOT)
        describe_mpi(comm, lines);
    if (comm_rank_on_node(comm) == 0)
        describe_node(invocation->device, host, lines);
    describe_rank(invocation, host, lines);
    bool ok = !option_text(&invocation->options, "--bench") ||
              bench_rank(comm, invocation->device, scratch_folder(invocation), lines, error);
    fclose(lines);
    int total = 0;
    char *all = comm_gather(comm, text, (int)length, 1, &total);
    fwrite(all, 1, total, stdout);
    free(all);
    free(text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command devices_command = {
    .name = "devices",
    .usage = "[--bench]",
    .summary = "Show the cores, the GPUs and their links, and what each rank would use",
    .example = "mpirun -n 2 tessera devices --bench",
    .options = options,
    .run = list_devices,
};
