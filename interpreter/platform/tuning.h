// The tuning table: every threshold at which Twite picks one strategy over another for speed or
// memory. None of them is a limit on what a model may contain.
#ifndef TWITE_INTERPRETER_PLATFORM_TUNING_H_
#define TWITE_INTERPRETER_PLATFORM_TUNING_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace twite::tuning {

// Elementwise, normalization, reduction and resize kernels.

// Estimated cycles for each input element. They decide how work is divided between threads and
// pipeline tiles. Chosen by timing on x86-64.
inline constexpr float kElementwiseCyclesPerInstruction = 0.15F;
inline constexpr float kLayerNormCyclesPerElement = 0.3F;
inline constexpr float kNormalizationCyclesPerElement = 0.7F;
inline constexpr float kReduceCyclesPerElement = 0.1F;
inline constexpr float kArgMinMaxCyclesPerElement = 0.2F;
// The fixed cost of the horizontal reduction of one row, and the cost of one resized output
// element. Chosen by timing on x86-64.
inline constexpr float kArgMinMaxCyclesPerRow = 10;
inline constexpr float kResizeCyclesPerOutput = 0.25F;
// Elements in one block of an elementwise program. A float32 temporary then takes 4 KiB, so the
// temporaries of a program stay in L1.
inline constexpr int64_t kElementwiseBlockSize = 1024;
// Elements that are converted from or to float32 at a time. The buffers take 8 to 12 KiB, so they
// stay in L1.
inline constexpr int64_t kRowBlockSize = 2048;
inline constexpr int64_t kReduceBlockSize = 2048;
inline constexpr int64_t kArgMinMaxColumnBlockSize = 1024;
// Layer normalization makes three passes over a group of rows. A group has at most this many
// elements (16 KiB), so it stays in L1.
inline constexpr int64_t kMaxLayerNormGroupSize = 4096;
// With fewer elements than this after the reduced axis, ARG_MAX and ARG_MIN fill too few lanes to
// beat the reference kernel. Chosen by timing on x86-64.
inline constexpr int64_t kMinArgMinMaxInnerSize = 4;
// A float32 reduction runs in two stages if its outputs fill few lanes: if inner_size is at most
// the first value and, where inner_size is 1, the output count is at most the second. Chosen by
// timing on x86-64.
inline constexpr int64_t kMaxTwoStageReduceInnerSize = 8;
inline constexpr int64_t kMaxTwoStageReduceRowCount = 2;
// The first stage produces between one and four AVX-512 vectors of partial results, and each
// partial result must combine at least kMinReduceTermsPerPartial elements.
inline constexpr int64_t kMinReducePartialCount = 16;
inline constexpr int64_t kMaxReducePartialCount = 64;
inline constexpr int64_t kMinReduceTermsPerPartial = 4;
// With fewer channels than one AVX-512 vector has lanes, horizontal interpolation is the slower
// pass, so an upsampling resize runs it first, on the input rows.
inline constexpr int64_t kMinResizeVerticalFirstChannels = 16;

// Strided copies and embedding lookups.

// The estimated throughput of a strided copy, which decides how it is divided between threads.
inline constexpr int64_t kCopyBytesPerCycle = 16;
// A contiguous copy of at most this many elements is one memcpy on the calling thread. Chosen by
// timing on x86-64.
inline constexpr int64_t kMaxSerialCopySize = 16 << 10;
// From this row size on, memcpy and memset beat an inline vector loop. Chosen by timing on x86-64.
inline constexpr int64_t kMinLibcCopyBytes = 1024;
// A 2D copy with fewer rows and fewer elements than these does not amortize its call, so a longer
// axis supplies the rows. Chosen by timing on x86-64.
inline constexpr int64_t kMinCopy2DRowCount = 8;
inline constexpr int64_t kMinCopy2DSize = 128;
// The transpose micro-kernel needs a matrix with this many elements, and this many along each axis,
// to beat a scalar loop. Chosen by timing on x86-64.
inline constexpr int64_t kMinTransposeSize = 32;
inline constexpr int64_t kMinTransposeLength = 4;
// The transpose micro-kernel buffers one cache line for each of this many columns. The buffer takes
// 16 KiB, so it stays in L1.
inline constexpr int64_t kTransposeBlockColumns = 256;
// A byte shuffle must copy this many elements in each window to beat the 2D copy, and this many
// elements and bytes where the 2D copy is a vectorized transpose. Chosen by timing on x86-64.
inline constexpr int64_t kMinShuffleWindowSize = 3;
inline constexpr int64_t kMinShuffleOverTransposeSize = 8;
inline constexpr int64_t kMinShuffleOverTransposeBytes = 32;
// One window of this many elements amortizes a shuffle call that replaces a scalar loop. Any other
// call needs the following numbers of windows and bytes. Chosen by timing on x86-64.
inline constexpr int64_t kMinSingleShuffleWindowSize = 16;
inline constexpr int64_t kMinShuffleCallWindows = 3;
inline constexpr int64_t kMinShuffleCallBytes = 256;
// A long shuffle is divided into blocks of this size, so that the cache lines that the outer axes
// revisit stay in L1. A block has at least kMinShuffleBlockRepeats repeats to amortize the call.
inline constexpr int64_t kShuffleBlockBytes = 8 << 10;
inline constexpr int64_t kMinShuffleBlockRepeats = 64;
// An embedding lookup reads rows with pread if the table and the model's packed weights each have
// at least kMinPreadTableBytes, a row has at least kMinPreadRowBytes, and the table is at least
// kMinPreadTableToOutputRatio times the output. A page fault can make megabytes resident, and in a
// model of that size one system call for each row is negligible.
inline constexpr size_t kMinPreadTableBytes = 4 << 20;
inline constexpr int64_t kMinPreadRowBytes = 128;
inline constexpr int64_t kMinPreadTableToOutputRatio = 16;

// Threads.

// A parallel loop with fewer estimated cycles than this runs on the calling thread, because waking
// a worker would cost more than it saves. Chosen by timing on x86-64.
inline constexpr int64_t kMinParallelCycles = 6000;
// A loop is split into this many chunks for each thread, so that a fast core can steal from a slow
// one, if each chunk has at least the following cycles. A shorter loop has one chunk for each
// thread, whose input from the previous step is still in that core's cache. Chosen by timing on
// x86-64.
inline constexpr int64_t kChunksPerThread = 4;
inline constexpr int64_t kMinParallelChunkCycles = 200000;
// A tiled kernel gives a thread about this many elements at least, which avoids false sharing.
inline constexpr int64_t kMinParallelTileSize = 256;
// A waiting thread spins, then also yields, and finally sleeps. The gap between two steps of a run
// is microseconds, which is less than a wake-up takes. Chosen by timing on x86-64.
inline constexpr std::chrono::microseconds kSpinDurationBeforeYield{30};
inline constexpr std::chrono::microseconds kSpinDurationBeforeSleep{1000};
inline constexpr int kSpinsPerClockRead = 32;

// Virtual memory and model files.

// The size of a huge page, and of the largest page cache folio, on x86-64 and Arm with 4 KiB pages.
inline constexpr size_t kHugePageBytes = size_t{2} << 20;
// A buffer is rounded up to a whole number of huge pages if that wastes at most this many bytes.
inline constexpr size_t kMaxHugePageWasteBytes = kHugePageBytes * 3 / 8;
// Below these sizes, the system calls that map or populate a buffer cost more than the page faults
// that they save. Chosen by timing on x86-64.
inline constexpr size_t kMinMappedBufferBytes = size_t{64} << 10;
inline constexpr size_t kMinPopulateBytes = size_t{16} << 10;
// A larger buffer is not populated, because its model may never run at that size.
inline constexpr size_t kMaxPopulateBytes = size_t{64} << 20;
// Small packed weights share a slab of at least the first size, which is populated in batches of at
// least the second, so that they share pages and system calls. Chosen by timing on x86-64.
inline constexpr size_t kMinSlabBytes = size_t{256} << 10;
inline constexpr size_t kSlabPopulateBytes = size_t{32} << 10;
// Reading the default memory limit opens several files, which would dominate a small model's
// start-up. It is deferred until this many bytes are in use, which is below any practical limit.
inline constexpr size_t kMaxUncheckedMemoryBytes = size_t{16} << 20;
// Up to this size, reading a model file costs no more than mapping it. Chosen by timing on x86-64.
inline constexpr size_t kMaxCopiedFileBytes = size_t{128} << 10;
// Each mapped file holds a descriptor, and a process commonly has 1,024. Beyond this count, only
// large files are mapped. Kernels may also read a large file with pread.
inline constexpr int kMaxMappedFileCount = 128;
inline constexpr size_t kMinLargeFileBytes = size_t{8} << 20;
// A mapped file's pages are evicted whenever this fraction of it has been read, but at most once
// for each kMinFileReleaseBytes. This trades page faults for peak resident memory.
inline constexpr size_t kFileReleaseDivisor = 16;
inline constexpr size_t kMinFileReleaseBytes = size_t{256} << 10;
// A small model may run faster than the two system calls that check its file, most of which is
// resident. A file up to the first size is copied after one checked run for each multiple of the
// second, when the checks have cost about as much as the copy. Chosen by timing on x86-64.
inline constexpr size_t kMaxDetachedFileBytes = size_t{1} << 20;
inline constexpr size_t kDetachedBytesPerCheckedRun = size_t{4} << 10;
// The sparse copy of a flatbuffer opts out of huge pages from the first size on. Ranges of the
// second size, one page, are copied with pread, so that the file's pages do not become resident.
inline constexpr size_t kMinSparseStructureBytes = size_t{1} << 20;
inline constexpr size_t kMinStructureReadBytes = size_t{4} << 10;

// Constant folding and dynamic shapes.

// Folded outputs up to this size, such as shapes and axes, are computed immediately. Larger ones
// are computed when a kernel reads them.
inline constexpr size_t kMaxEagerFoldBytes = 256;
// A folded output may have the first size, or the second times the size of the inputs, which admits
// dequantizing int8. Beyond that, as for a large FILL, running the node is cheaper than storing it.
inline constexpr size_t kMaxUnconditionalFoldBytes = size_t{64} << 10;
inline constexpr size_t kMaxFoldGrowthFactor = sizeof(float);
// Folding cannot be cancelled, so a node with more multiply-accumulates than this is left to the
// run.
inline constexpr uint64_t kMaxFoldMultiplyAccumulates = uint64_t{1} << 28;
// A dynamic node with a larger shape input is checked in every run, which is cheaper than
// comparing.
inline constexpr size_t kMaxComparedShapeInputBytes = 512;

// Memory planning and tile pipelines.

// The best-fit arena planner takes time in proportion to the pairs of simultaneously live blocks.
// Above this many for each block, a linear scan replaces it.
inline constexpr uint64_t kMaxArenaConflictsPerBlock = 256;
// The planner accepts an arena that exceeds the peak live size by at most 1 / kArenaSlackDivisor.
// Until then it tries each block order this many times. Both trade start-up time for memory.
inline constexpr uint64_t kArenaSlackDivisor = 12;
inline constexpr int kArenaAttemptsPerOrder = 4;
// An output is copied instead of being a view if the view would extend, by more than this many
// nodes, the live range of a block with at least the following size and size ratio to the view.
inline constexpr int kMaxViewLiveRangeExtension = 4;
inline constexpr uint64_t kMinPinnedBlockBytes = 64 << 10;
inline constexpr uint64_t kMinPinnedBlockToViewRatio = 4;
// The target and maximum size of one thread's line buffers in a pipeline, and the maximum size of
// the weights that all its tiles read. They suit an L2 cache of 512 KiB or more.
inline constexpr int64_t kTargetLineBufferBytes = 320 << 10;
inline constexpr int64_t kMaxLineBufferBytes = 640 << 10;
inline constexpr int64_t kMaxPipelineSharedBytes = 384 << 10;
// A smaller tensor stays in L2 anyway, so it is not streamed through a pipeline.
inline constexpr size_t kMinStreamedTensorBytes = 96 << 10;
// A producer joins its consumer's pipeline only within this many nodes, because delaying the
// producer extends the live ranges of its inputs.
inline constexpr int kMaxPipelineStageDistance = 6;

// Convolutions and matrix products.

// A GEMM call with this many rows (pixels) runs near peak throughput: it is eight tiles of mr = 6.
inline constexpr int64_t kGemmEfficientRowCount = 48;
// Row counts are rounded down to this multiple, which both tile heights (mr = 6 and 8) divide.
inline constexpr int64_t kGemmRowMultiple = 24;
// Every weight panel passes over one chunk of input rows, so the chunk must stay in L1 for a
// depthwise filter and in L2 for a GEMM. The upper bounds are 3/4 of a 32 KiB L1 and half of a
// 512 KiB L2; a processor with smaller caches gets the same fractions of those.
inline constexpr int64_t kMaxDepthwiseChunkBytes = 24 << 10;
inline constexpr int64_t kMinGemmChunkBytes = 64 << 10;
inline constexpr int64_t kMaxGemmChunkBytes = 256 << 10;
// A depthwise micro-kernel that reads its input in place reloads its taps for each chunk, so a
// chunk has at least this many rows. Chosen by timing on x86-64.
inline constexpr int64_t kMinDepthwiseChunkRows = 8;
// Packed weights below this size stay in L2 between tiles, so the next panel is not prefetched.
inline constexpr int64_t kMinPrefetchedWeightBytes = 64 << 10;
// Below this estimated cycle count, computing the GEMM parameters is a large part of a layer's
// time, so they are cached between runs. Chosen by timing on x86-64.
inline constexpr int64_t kMaxCachedGemmCycles = 8000;
// Above this size (a typical L2) weights are split between threads instead of rows.
inline constexpr int64_t kMaxSharedWeightBytes = 1 << 20;
// With fewer weights than this, quantizing a pixel costs more than the int8 GEMM saves. Chosen by
// timing on x86-64. It selects the precision, so it must not depend on the shape of the input.
inline constexpr int64_t kMinDynamicRangeWeightCount = 4096;
// The GEMV kernel reads unpacked weights. It wins for one row when the weights are too large to
// stay in the cache, where the int8 GEMM would be twice as fast. Chosen by timing on x86-64.
inline constexpr int64_t kMinGemvRowBytes = 256;
inline constexpr int64_t kMinGemvF32WeightBytes = 32 << 10;
inline constexpr int64_t kMinGemvInt8WeightBytes = 192 << 10;
// With this few columns most lanes of a GEMM are idle, so the GEMV kernel wins for short rows and
// for several rows too. Chosen by timing on x86-64.
inline constexpr int64_t kMaxNarrowGemvColumnCount = 4;
inline constexpr int64_t kMinNarrowGemvRowBytes = 128;
inline constexpr int64_t kMaxNarrowGemvRowCount = 16;
// Up to this many rows, low-bit weights are multiplied as stored instead of being widened to int8.
inline constexpr int64_t kMaxLowBitGemvRowCount = 2;
// BATCH_MATMUL uses the GEMV kernel for up to this many rows of at least this depth, which spares
// it packing the right operand. Chosen by timing on x86-64.
inline constexpr int64_t kMaxBatchGemvRowCount = 4;
inline constexpr int64_t kMinBatchGemvDepth = 16;
// BATCH_MATMUL hands this many rows to a pipeline or a thread at once: twice
// kGemmEfficientRowCount, which repays packing the right operand.
inline constexpr int64_t kBatchMatMulEfficientRowCount = 96;
// The GEMV kernel walks its weights in blocks of this size, which fit L2. In a model below the
// second size it alternates their order, so that a run starts with the blocks that are still
// cached.
inline constexpr int64_t kGemvBlockBytes = 128 << 10;
inline constexpr size_t kMaxAlternatingModelBytes = size_t{8} << 20;
// How far ahead the GEMV micro-kernels prefetch weights. More would evict the input from L1.
inline constexpr int64_t kGemvPrefetchBytes = 8 << 10;
// Weights below this size are copied out of a mapped file whose other weights are packed. A page
// fault maps neighbouring pages too, which would cost more memory than the copy.
inline constexpr size_t kMaxCopiedWeightBytes = size_t{1} << 20;
// Winograd multiplies this many tiles at once: enough to repay transforming the weights, and few
// enough that their transformed inputs (about the third value, in floats) stay in L2.
inline constexpr int64_t kMinWinogradBatchTiles = 24;
inline constexpr int64_t kMaxWinogradBatchTiles = 48;
inline constexpr int64_t kWinogradBatchFloats = 64 << 10;
// The weights that Winograd transforms at once for one point, which fill a 32 KiB L1.
inline constexpr int64_t kWinogradSliceFloats = 8192;
// Winograd's cost model, in cycles, fitted to timings on x86-64: a tile's products for one input
// channel and one vector of outputs; the transform of one vector of a tile; the transform of one
// vector of weights that are in L2 or not; and the setup. It is used where it predicts at most 4/5
// of the direct convolution's cost.
inline constexpr int64_t kWinogradProductCycles = 20;
inline constexpr int64_t kWinogradTransformCycles = 150;
inline constexpr int64_t kWinogradCachedWeightCycles = 80;
inline constexpr int64_t kWinogradUncachedWeightCycles = 200;
inline constexpr int64_t kWinogradSetupCycles = 2000;

// Reference kernels.

// FillElements stores this many elements one at a time, and then doubles the filled prefix with
// memcpy. A shorter memcpy costs more in call overhead than the stores that it replaces.
inline constexpr int64_t kFillPrefixElements = 16;

// The largest single memcpy of FillElements, in bytes. It keeps the source prefix in the L1 cache.
inline constexpr int64_t kMaxFillCopyBytes = 4096;

// REVERSE_SEQUENCE copies contiguous rows of up to this many elements with a scalar loop, which
// avoids the call overhead of memmove.
inline constexpr int64_t kMaxReverseSequenceScalarCopyElements = 4;

// TOPK_V2 maintains a sorted list by insertion if k is at most this value, and otherwise prunes a
// buffer by partial selection. An insertion costs O(k) moves. Chosen by timing on x86-64.
inline constexpr int64_t kMaxTopKInsertionCount = 32;

// Recurrent, signal and transformer operators, and the shape of a convolution.

// A recurrent operator multiplies this many input rows at a time, so that they stay in the cache
// while the weights are read once for all of them.
inline constexpr int64_t kRecurrentBlockRowCount = 8;
// AudioSpectrogram transforms this many frames in one call: one in each lane of a 512-bit vector.
inline constexpr int64_t kSpectrogramBatchFrameCount = 16;
// A 2-D convolution over a single row with at least this width and this many input channels is
// computed as a single column, so that threads and pipelines can split it. With fewer channels,
// keeping the taps of a row contiguous is faster. Chosen by timing on x86-64.
inline constexpr int64_t kMinRowAsColumnWidth = 128;
inline constexpr int64_t kMinRowAsColumnChannelCount = 16;
// The operator `moe` runs up to this many routes to one expert together, so that it dequantizes
// each weight row once for all of them. It also bounds the scratch space for hidden vectors.
inline constexpr int64_t kExpertTileRouteCount = 32;

// Graph passes.

// A depthwise convolution has its input channels repeated, to make its depth multiplier 1, up to
// this multiplier. Above it, the outputs of one input channel fill a 256-bit vector by themselves.
inline constexpr int64_t kMaxExpandedDepthMultiplier = 8;
// The repeated input is at most this many times the size of the output, as with a stride of 2 on
// both axes. Larger strides would skip most of the copy.
inline constexpr int64_t kMaxExpandedInputToOutputRatio = 4;
// The output of a concatenation is live from its first aliased input. An input may start that live
// range only if it has at least the mean size of the inputs divided by this. It is a heuristic.
inline constexpr int64_t kAliasedInputSizeDivisor = 2;
// A FULLY_CONNECTED node is hoisted out of a loop if its results for all iterations fit this size.
// It bounds the extra memory, and is a heuristic.
inline constexpr int64_t kMaxHoistedProjectionBytes = 16 << 20;
// Rows shorter than one 256-bit vector of floats are normalized faster by separate nodes, whose
// vectors span several rows, than by LAYER_NORM.
inline constexpr int64_t kMinLayerNormRowLength = 8;

}  // namespace twite::tuning

#endif  // TWITE_INTERPRETER_PLATFORM_TUNING_H_
