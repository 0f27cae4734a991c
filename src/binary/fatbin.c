#include "binary/fatbin.h"
#include "base/text.h"
#include "base/version.h"
#include "catalog/cuda.h"
#include "catalog/gpu-code.h"

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2
};
enum {
    FLAGS_COMPRESSED = 0x2000 | 0x8000,
    FLAG_ARCH_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000
};
enum {
    CONTAINER_HEADER = 16,
    IMAGE_HEADER = 48
};

/* Each container's targets are a bit set. */
#define TARGET_LIMIT 64
/* A cubin without kernels is smaller than this. */
#define SMALL_CUBIN 4096
/* This many containers of linked code speak for a file without its relocatable ones. */
#define ENOUGH_LINKED 4
#define CUBIN_FORMAT_1_8 (1 << 16 | 8)

typedef struct {
    gboolean ptx;
    guint sm;
    const char *suffix;
    guint32 isa;      /* the version of the PTX or cubin format, the major one in the upper half */
    guint containers; /* how many hold it */
    guint unlinked;   /* how many of those are relocatable */
    guint64 company;  /* the targets that share a container with it */
} Target;

typedef struct CupFatbinWalk {
    CupContents *contents; /* NULL for a stream */
    guint8 buffer[SMALL_CUBIN];
    Target targets[TARGET_LIMIT];
    guint target_count;
    guint containers;
    guint unlinked;
    gboolean open_unlinked;
    guint64 open_targets; /* of the container that is being read */
    guint64 open_rest;    /* in a stream: the bytes that it has left */
} Walk;

static CupSpan
read_start(Walk *walk, CupSpan span, gsize size)
{
    CupSpan start = cup_span_slice(span, 0, size);
    return walk->contents != NULL ? cup_contents_read(walk->contents, start, walk->buffer) : start;
}

/* Counts an image, and returns its target's bit. */
static guint64
note_target(Walk *walk, CupSpan header)
{
    guint64 flags = cup_u64(header, 40);
    Target seen = {cup_u16(header, 0) == KIND_PTX, cup_u32(header, 28), ""};
    if (flags & (FLAG_ARCH_SPECIFIC | FLAG_FAMILY_SPECIFIC))
        seen.suffix = flags & FLAG_ARCH_SPECIFIC ? "a" : "f";

    guint i = 0;
    while (i < walk->target_count &&
           (walk->targets[i].sm != seen.sm || walk->targets[i].ptx != seen.ptx ||
            *walk->targets[i].suffix != *seen.suffix))
        i++;
    if (i == TARGET_LIMIT)
        return 0;
    if (i == walk->target_count)
        walk->targets[walk->target_count++] = seen;
    walk->targets[i].isa = MAX(walk->targets[i].isa, cup_u32(header, 24));
    return G_GUINT64_CONSTANT(1) << i;
}

/* nvcc's link step leaves a lone cubin without code, for its default target. cuFFT has nothing
 * else: it keeps its kernels in a form of its own. */
static gboolean
is_placeholder(Walk *walk, CupSpan header, CupSpan image)
{
    enum {
        SECTION_HEADER = 64,
        SHF_EXECINSTR = 4
    };
    if (cup_u16(header, 0) != KIND_CUBIN)
        return FALSE;
    /* Of a compressed one only the full size is known, and any kernel would add to that. */
    guint64 full_size = cup_u64(header, 56);
    if (cup_u64(header, 40) & FLAGS_COMPRESSED)
        return full_size > 0 && full_size < (cup_u32(header, 24) < CUBIN_FORMAT_1_8 ? 1280 : 2048);
    CupSpan cubin = image.size <= SMALL_CUBIN ? read_start(walk, image, image.size) : (CupSpan){0};
    CupSpan sections =
        cup_span_slice(cubin, cup_u64(cubin, 40), cup_u16(cubin, 60) * SECTION_HEADER);
    if (!cup_span_starts(cubin, "\177ELF") || sections.size == 0)
        return FALSE;
    for (guint64 at = 0; at < sections.size; at += SECTION_HEADER)
        if (cup_u64(sections, at + 8) & SHF_EXECINSTR)
            return FALSE;
    return TRUE;
}

/* A stream also passes the relocatable code that a library was linked from. Its cubins are those of
 * the result, but its PTX is never loaded. An image's header holds the options for ptxas. */
static gboolean
is_unlinked(const Walk *walk, CupSpan ahead, guint64 header_size)
{
    static const char option[] = "--compile-only";
    return walk->contents == NULL &&
           cup_span_find(cup_span_slice(ahead, 0, header_size), option, strlen(option)).data !=
               NULL;
}

static void
close_container(Walk *walk)
{
    walk->containers += walk->open_targets != 0;
    walk->unlinked += walk->open_targets != 0 && walk->open_unlinked;
    for (guint i = 0; i < walk->target_count; i++)
        if (walk->open_targets >> i & 1) {
            walk->targets[i].containers++;
            walk->targets[i].unlinked += walk->open_unlinked;
            walk->targets[i].company |= walk->open_targets;
        }
    walk->open_targets = 0;
    walk->open_unlinked = FALSE;
}

/* Counts the image that `ahead` starts with, in a container that has `rest` bytes left. Returns its
 * size, or 0 if it is damaged. */
static guint64
read_image(Walk *walk, CupSpan ahead, guint64 rest)
{
    CupSpan header = read_start(walk, ahead, MIN(ahead.size, IMAGE_HEADER + 16));
    guint kind = cup_u16(header, 0);
    guint64 header_size = cup_u32(header, 4), size = cup_u64(header, 8);
    if (header_size < IMAGE_HEADER || header_size > rest || size > rest - header_size)
        return 0;
    gboolean alone = walk->open_targets == 0 && header_size + size == rest;
    if (kind == KIND_PTX && is_unlinked(walk, ahead, header_size))
        walk->open_unlinked = TRUE;
    else if (kind == KIND_CUBIN || kind == KIND_PTX)
        walk->open_targets |= note_target(walk, header);
    if (alone && is_placeholder(walk, header, cup_span_slice(ahead, header_size, size)))
        walk->open_targets = 0;
    return header_size + size;
}

static gboolean
read_container(Walk *walk, CupSpan rest)
{
    while (rest.size >= IMAGE_HEADER) {
        guint64 size = read_image(walk, rest, rest.size);
        if (size == 0)
            return FALSE;
        rest = cup_span_from(rest, size);
    }
    close_container(walk);
    return TRUE;
}

static gboolean
read_containers(Walk *walk, CupSpan rest)
{
    while (rest.size >= CONTAINER_HEADER) {
        CupSpan header = read_start(walk, rest, CONTAINER_HEADER);
        /* Linkers pad between containers. */
        if (header.data != NULL && cup_u8(header, 0) == 0) {
            do
                rest = cup_span_from(rest, 1);
            while (rest.size > 0 && rest.data[0] == 0);
            continue;
        }
        guint header_size = cup_u16(header, 6);
        CupSpan images = cup_span_slice(rest, header_size, cup_u64(header, 8));
        if (cup_u32(header, 0) != CUP_FATBIN_MAGIC || header_size < CONTAINER_HEADER ||
            images.data == NULL || !read_container(walk, images))
            return FALSE;
        rest = cup_span_from(rest, header_size + images.size);
    }
    return TRUE;
}

/* The target that most containers hold; of equals, the oldest. */
static const Target *
main_target(const Walk *walk)
{
    const Target *best = walk->targets;
    for (const Target *target = best; target < walk->targets + walk->target_count; target++)
        if (target->containers > best->containers ||
            (target->containers == best->containers && target->sm < best->sm))
            best = target;
    return best;
}

/* A stray is in at most a third as many containers as the main target. */
static gboolean
is_stray(const Walk *walk, const Target *target)
{
    const Target *usual = main_target(walk);
    /* With no target that most containers share, the code must be picking kernels by GPU. */
    if (usual->containers * 4 < walk->containers * 3)
        return FALSE;
    /* An older target beside the main one is in the build's full list: the files that lack it hold
     * kernels that need newer hardware. */
    if (target->sm < usual->sm && !target->ptx && (target->company >> (usual - walk->targets) & 1))
        return FALSE;

    /* sm_90 and sm_90a may share the work; the commoner one then speaks for both. */
    guint together = 0, most = 0;
    for (const Target *other = walk->targets; other < walk->targets + walk->target_count; other++)
        if (other->sm == target->sm && other->ptx == target->ptx) {
            together += other->containers;
            most = MAX(most, other->containers);
        }
    return (target->containers == most ? together : target->containers) * 3 <= usual->containers;
}

/* Before CUDA 13, only cubins for sm_100 and later had format 1.8. */
static gboolean
is_from_cuda_13(const Target *target)
{
    return !target->ptx && target->sm < 100 && target->isa == CUBIN_FORMAT_1_8;
}

static void
describe(const Walk *walk, gboolean picks_kernels, CupGpuCode *code)
{
    guint32 isa = 0;
    for (const Target *target = walk->targets; target < walk->targets + walk->target_count;
         target++) {
        if (target->containers == 0)
            continue;
        GPtrArray *list = target->ptx ? code->ptx : code->sass;
        if (!picks_kernels && is_stray(walk, target))
            list = code->strays;
        else if (target->ptx)
            isa = MAX(isa, target->isa);
        else if (is_from_cuda_13(target))
            cup_set(&code->cuda, "13");
        cup_texts_addf(list, "%s_%u%s", target->ptx ? "compute" : "sm", target->sm, target->suffix);
    }
    g_ptr_array_sort(code->sass, cup_target_order);
    g_ptr_array_sort(code->ptx, cup_target_order);
    g_ptr_array_sort(code->strays, cup_target_order);
    if (isa != 0)
        code->ptx_isa = g_strdup_printf("%u.%u", isa >> 16, isa & 0xffff);
    const char *cuda = isa != 0 ? cup_ptx_isa_cuda(code->ptx_isa) : NULL;
    if (cuda != NULL)
        cup_take(&code->cuda, g_strdup_printf("%d", cup_version_part(cuda, 0)));
}

gboolean
cup_fatbin_read(CupContents *contents, CupSpan section, CupGpuCode *code, GError **error)
{
    cup_record_reset(&cup_gpu_code_schema, code);
    Walk walk = {contents};
    gboolean whole = read_containers(&walk, section);
    cup_contents_rest(contents);
    if (!whole)
        return cup_fail(error, _("its GPU code is damaged"));
    describe(&walk, cup_library_picks_kernels(cup_contents_path(contents)), code);
    return TRUE;
}

CupFatbinWalk *
cup_fatbin_walk_new(void)
{
    return g_new0(Walk, 1);
}

guint64
cup_fatbin_walk_step(CupFatbinWalk *walk, CupSpan ahead)
{
    if (walk->open_rest == 0) {
        if (!cup_span_starts(ahead, CUP_FATBIN_START))
            return 0;
        walk->open_rest = cup_u64(ahead, 8);
        return CONTAINER_HEADER;
    }
    guint64 size = read_image(walk, ahead, walk->open_rest);
    walk->open_rest -= size;
    if (size == 0)
        walk->open_targets = 0;
    if (size == 0 || walk->open_rest < IMAGE_HEADER) {
        walk->open_rest = 0;
        close_container(walk);
    }
    return size;
}

/* A library such as NCCL brings hundreds of relocatable containers, which become one when it is
 * linked. They must not outvote the file's own. */
static void
leave_out_unlinked(Walk *walk)
{
    if (walk->containers - walk->unlinked < ENOUGH_LINKED)
        return;
    walk->containers -= walk->unlinked;
    for (guint i = 0; i < walk->target_count; i++)
        walk->targets[i].containers -= walk->targets[i].unlinked;
}

guint
cup_fatbin_walk_describe(const CupFatbinWalk *walk, CupGpuCode *code)
{
    Walk closed = *walk;
    close_container(&closed);
    leave_out_unlinked(&closed);
    cup_record_reset(&cup_gpu_code_schema, code);
    describe(&closed, FALSE, code);
    return walk->containers;
}
