/* Every option. The command's flags and Python's keywords come from this table. */
#include "core/options.h"

#define NUMBER(kind, label, scope, value, low, high, text)                                         \
    {                                                                                              \
        .size = sizeof(saccade_option_info), .type = SACCADE_OPTION_##kind, .scopes = (scope),     \
        .name = (label), .help = (text), .default_number = (value), .minimum = (low),              \
        .maximum = (high)                                                                          \
    }
#define STRING(label, scope, value, allowed, text)                                                 \
    {                                                                                              \
        .size = sizeof(saccade_option_info), .type = SACCADE_OPTION_STRING, .scopes = (scope),     \
        .name = (label), .help = (text), .choices = (allowed), .default_text = (value)             \
    }

enum {
    SCOPE_SELECTION = SACCADE_SCOPE_SELECTOR | SACCADE_SCOPE_CLASSIFY,
    SCOPE_SHAPE = SACCADE_SCOPE_TDFN | SACCADE_SCOPE_SMT
};

static const saccade_option_info table[OPTION_COUNT] = {
    [OPTION_BACKEND] = STRING("backend", SACCADE_SCOPE_CONTEXT, "cpu", NULL,
                              "cpu, cuda, or a backend module's name or path"),
    [OPTION_THREADS] = NUMBER(INT, "threads", SACCADE_SCOPE_CONTEXT, 0, 0, 1024,
                              "threads to use; 0 is one for each CPU in the affinity mask"),
    [OPTION_PRECISION] = STRING(
        "precision", SACCADE_SCOPE_CONTEXT, "auto", "auto|f32|i16|i8|bf16|f16",
        "arithmetic of the matrix products: i16 and i8 are the CPU's, bf16 and f16 the GPU's"),
    [OPTION_ISA] = STRING("isa", SACCADE_SCOPE_CONTEXT, "auto", "auto|portable|neon|avx2|avx512",
                          "the widest instruction set that the CPU kernels may use"),
    [OPTION_DEVICE] =
        NUMBER(INT, "device", SACCADE_SCOPE_CONTEXT, 0, 0, 1023, "which GPU the cuda backend uses"),
    [OPTION_MAX_BATCH] = NUMBER(INT, "max_batch", SACCADE_SCOPE_CONTEXT, 1048576, 1, INT32_MAX,
                                "refuse more images than this in one batch"),
    [OPTION_MAX_PIXELS] = NUMBER(INT, "max_pixels", SACCADE_SCOPE_IMAGE, 268435456, 1, INT32_MAX,
                                 "refuse to decode an image with more pixels"),
    [OPTION_SIGMA_CENTER] = NUMBER(FLOAT, "sigma_center", SACCADE_SCOPE_SALIENCY, 1, 0, 1000,
                                   "deviation of the centre Gaussian, in pixels"),
    [OPTION_SIGMA_SURROUND] = NUMBER(FLOAT, "sigma_surround", SACCADE_SCOPE_SALIENCY, 8, 0, 1000,
                                     "deviation of the surround Gaussian, in pixels"),
    [OPTION_TAU] = NUMBER(FLOAT, "tau", SACCADE_SCOPE_SALIENCY, 0.3, 1e-6, 1000,
                          "added to the surround; smaller makes shadows count for more"),
    [OPTION_BANDWIDTH] = NUMBER(FLOAT, "bandwidth", SACCADE_SCOPE_SALIENCY, 0.3, 0.001, 1000,
                                "width of the curvature filter, in cycles per pixel"),
    [OPTION_ORDER] = NUMBER(INT, "order", SACCADE_SCOPE_SALIENCY, 2, 2, 64,
                            "angular order of the curvature filter; even"),
    [OPTION_PATCH_SIZE] = NUMBER(INT, "patch_size", SACCADE_SCOPE_SELECTOR | SACCADE_SCOPE_SMT, 16,
                                 1, 4096, "a patch's side, in pixels"),
    [OPTION_PATCHES] =
        NUMBER(INT, "patches", SACCADE_SCOPE_CLASSIFY | SACCADE_SCOPE_SMT, 0, 1, INT32_MAX,
               "patches to look at; unset, as many as the model was trained with"),
    [OPTION_SELECTION] = STRING("selection", SCOPE_SELECTION | SACCADE_SCOPE_SMT, "saliency",
                                "saliency|random|center|grid",
                                "how patches are chosen; unset, as in the model's training"),
    [OPTION_SEED] =
        NUMBER(INT, "seed", SCOPE_SELECTION | SACCADE_SCOPE_FIXATE | SACCADE_SCOPE_TRAIN, 0, 0,
               9007199254740991.0, "seed of every random choice"),
    [OPTION_SPLIT] = STRING("split", SACCADE_SCOPE_DATASET, "test", "test|train",
                            "which pair of a folder's IDX files to read"),
    [OPTION_FIXATIONS] = NUMBER(INT, "fixations", SACCADE_SCOPE_FIXATE, -1, 0, 64,
                                "fixations to make; unset, stop at the threshold"),
    [OPTION_THRESHOLD] = NUMBER(FLOAT, "threshold", SACCADE_SCOPE_FIXATE, 0.99, 0, 1,
                                "stop once a class is this probable"),
    [OPTION_MAX_FIXATIONS] = NUMBER(INT, "max_fixations", SACCADE_SCOPE_FIXATE, 16, 0, 64,
                                    "stop here if the threshold is not reached"),
    [OPTION_POLICY] = STRING("policy", SACCADE_SCOPE_FIXATE, "learned", "learned|sampled|random",
                             "the generator's best unvisited position, a draw from it, or any"),
    [OPTION_IMAGE_SIZE] =
        NUMBER(INT, "image_size", SCOPE_SHAPE, 32, 1, 512,
               "side of the input, to which pictures are resized; for an SMT, 224"),
    [OPTION_CHANNELS] = NUMBER(INT, "channels", SACCADE_SCOPE_TDFN, 0, 1, 3,
                               "1 for grey, 3 for colour; unset, as the data is"),
    [OPTION_DOWNSCALE] = NUMBER(INT, "downscale", SACCADE_SCOPE_TDFN, 8, 1, 512,
                                "input pixels across one pixel of the overview"),
    [OPTION_OVERVIEW_PATCH] = NUMBER(INT, "overview_patch", SACCADE_SCOPE_TDFN, 1, 1, 64,
                                     "side of a patch of the overview"),
    [OPTION_REGION_SIZE] = NUMBER(INT, "region_size", SACCADE_SCOPE_TDFN, 8, 1, 512,
                                  "side of the sharp region round a fixation"),
    [OPTION_REGION_PATCH] =
        NUMBER(INT, "region_patch", SACCADE_SCOPE_TDFN, 2, 1, 64, "side of a patch of a region"),
    [OPTION_FIXATION_STRIDE] = NUMBER(INT, "fixation_stride", SACCADE_SCOPE_TDFN, 4, 1, 512,
                                      "distance between the generator's positions"),
    [OPTION_CHANNEL_REGION] =
        NUMBER(INT, "channel_region", SACCADE_SCOPE_TDFN, 4, 1, 512,
               "side of the squares whose fixations share a channel encoding"),
    [OPTION_WIDTH] = NUMBER(INT, "width", SCOPE_SHAPE, 32, 1, 1024,
                            "values in a token; for an SMT, as its size has"),
    [OPTION_DEPTH] = NUMBER(INT, "depth", SCOPE_SHAPE, 6, 1, 64,
                            "blocks in each encoder; for an SMT, as its size has"),
    [OPTION_HEADS] = NUMBER(INT, "heads", SCOPE_SHAPE, 4, 1, 64,
                            "attention heads; for an SMT, one for each 64 of the width"),
    [OPTION_MLP_WIDTH] = NUMBER(INT, "mlp_width", SCOPE_SHAPE, 64, 1, 4096,
                                "hidden values in a block's MLP; for an SMT, four times the width"),
    [OPTION_CLASSES] = NUMBER(INT, "classes", SCOPE_SHAPE, 0, 1, 65536,
                              "number of classes; unset, as many as the data has"),
    [OPTION_ARCH] = STRING("arch", SACCADE_SCOPE_TRAIN, "tdfn", "tdfn|smt",
                           "the kind of model; a start model or a saved run brings its own"),
    [OPTION_START] = STRING("start", SACCADE_SCOPE_TRAIN, "", NULL,
                            "a model to go on from, in place of random weights"),
    [OPTION_RESUME] = NUMBER(INT, "resume", SACCADE_SCOPE_TRAIN, 0, 0, 1,
                             "continue the run that the folder holds"),
    [OPTION_RECIPE] =
        STRING("recipe", SACCADE_SCOPE_TRAIN, "joint", "joint|paper|task|policy",
               "TDFN: network and generator together, the paper's two phases, or one of those. "
               "SMT: paper makes its paper's settings the defaults"),
    [OPTION_EPOCHS] = NUMBER(INT, "epochs", SACCADE_SCOPE_TRAIN, 10, 1, 1000000,
                             "passes over the data, all phases together; to fine-tune an SMT, 5"),
    [OPTION_BATCH_SIZE] = NUMBER(INT, "batch_size", SACCADE_SCOPE_TRAIN, 64, 1, 65536,
                                 "samples in a batch, over all ranks; to fine-tune an SMT, 16"),
    [OPTION_ACCUMULATE] = NUMBER(INT, "accumulate", SACCADE_SCOPE_TRAIN, 1, 1, 4096,
                                 "batches whose gradients make one update"),
    [OPTION_OPTIMIZER] =
        STRING("optimizer", SACCADE_SCOPE_TRAIN, "muon", "muon|adamw",
               "Muon for the hidden matrices and AdamW for the rest, or AdamW alone; "
               "to fine-tune an SMT, adamw"),
    [OPTION_LEARNING_RATE] =
        NUMBER(FLOAT, "learning_rate", SACCADE_SCOPE_TRAIN, 0.005, 0, 1e30,
               "the rate at the top of the schedule; to fine-tune an SMT, 0.00005, "
               "or 0.002 for its head alone"),
    [OPTION_WARMUP] =
        NUMBER(FLOAT, "warmup", SACCADE_SCOPE_TRAIN, 0.03, 0, 1,
               "share of the steps over which the rate rises, before its cosine fall; "
               "to fine-tune an SMT, 0.1"),
    [OPTION_WEIGHT_DECAY] = NUMBER(FLOAT, "weight_decay", SACCADE_SCOPE_TRAIN, 0.05, 0, 100,
                                   "decay of the weight matrices"),
    [OPTION_CLIP] = NUMBER(FLOAT, "clip", SACCADE_SCOPE_TRAIN, 1, 0, 1e30,
                           "the gradient's largest norm; 0 for no limit"),
    [OPTION_DROPOUT] = NUMBER(FLOAT, "dropout", SACCADE_SCOPE_TRAIN, 0, 0, 0.9,
                              "dropout after attention and after each MLP"),
    [OPTION_ALPHA] = NUMBER(FLOAT, "alpha", SACCADE_SCOPE_TRAIN, 0.5, 0, 1,
                            "TDFN: weight of the reconstruction in the task loss"),
    [OPTION_AUGMENT] = NUMBER(FLOAT, "augment", SACCADE_SCOPE_TRAIN, 0.5, 0, 2,
                              "TDFN: strength of random shifts, turns and zooms; 0 for none"),
    [OPTION_TRAIN_FIXATIONS] =
        NUMBER(INT, "train_fixations", SACCADE_SCOPE_TRAIN, 8, 1, 32,
               "TDFN: the longest episode; the joint recipe's random ones run to twice this"),
    [OPTION_VALIDATION] = NUMBER(FLOAT, "validation", SACCADE_SCOPE_TRAIN, 0.05, 0, 0.5,
                                 "share of the samples held out"),
    [OPTION_STEPS] = NUMBER(INT, "steps", SACCADE_SCOPE_TRAIN, 0, 0, 1e12,
                            "updates to make, in place of epochs; 0 goes by epochs"),
    [OPTION_SIZE] = STRING("size", SACCADE_SCOPE_SMT, "tiny", "tiny|small|base|large",
                           "a new SMT's width and depth: those of ViT-Ti, ViT-S, ViT-B or ViT-L"),
    [OPTION_POSITIONS] = STRING("positions", SACCADE_SCOPE_SMT, "linear", "linear|table",
                                "a new SMT's position encoding: the paper's, or an ordinary ViT's"),
    [OPTION_HEAD] =
        STRING("head", SACCADE_SCOPE_SMT, "auto", "auto|keep|new",
               "the start model's classifier; auto keeps it if the data has its classes"),
    [OPTION_TRAIN_BLOCKS] =
        NUMBER(INT, "train_blocks", SACCADE_SCOPE_SMT, -1, 0, 256,
               "how many of the last blocks learn, 0 for the head alone; unset, everything"),
    [OPTION_HEAD_BOOST] = NUMBER(FLOAT, "head_boost", SACCADE_SCOPE_SMT, 1, 0, 10000,
                                 "multiplies the rate of the classifier's weights; for a new one "
                                 "at the default rate of fine-tuning, 40"),
    [OPTION_MIN_PATCHES] =
        NUMBER(INT, "min_patches", SACCADE_SCOPE_SMT, 0, 1, INT32_MAX,
               "draw each update's patch count from this up to patches; unset, it is fixed"),
    [OPTION_FLIP] = NUMBER(INT, "flip", SACCADE_SCOPE_SMT, 0, 0, 1, "mirror half the pictures"),
    [OPTION_CROP] = NUMBER(FLOAT, "crop", SACCADE_SCOPE_SMT, 1, 0.01, 1,
                           "the least share of a picture's area in a random crop; 1 for no crops"),
    [OPTION_SMOOTHING] = NUMBER(FLOAT, "smoothing", SACCADE_SCOPE_SMT, 0, 0, 1,
                                "share of each label that is spread over all the classes"),
    [OPTION_DISTILL] = NUMBER(FLOAT, "distill", SACCADE_SCOPE_SMT, 0, 0, 1,
                              "share of the target that is the teacher's answer from every patch"),
    [OPTION_TEACHER] = STRING("teacher", SACCADE_SCOPE_SMT, "", NULL,
                              "the model to distil from; unset, the start model"),
    [OPTION_MICRO_BATCH] = NUMBER(INT, "micro_batch", SACCADE_SCOPE_SMT, 0, 0, 65536,
                                  "samples in memory at once; 0 for as many as suit the backend"),
    [OPTION_RECOMPUTE] = NUMBER(INT, "recompute", SACCADE_SCOPE_SMT, 0, 0, 1,
                                "save memory by running each block again in the backward pass"),
    [OPTION_BUDGET] =
        NUMBER(FLOAT, "budget", SACCADE_SCOPE_CLASSIFY, 1, 0.0001, 1,
               "the most that an image may cost, as a share of the dense model's multiply-adds"),
    [OPTION_CALIBRATION] =
        STRING("calibration", SACCADE_SCOPE_LOAD, "", NULL,
               "a file from calibrating this model; its budget becomes the default"),
    [OPTION_MAX_HEADER_BYTES] =
        NUMBER(INT, "max_header_bytes", SACCADE_SCOPE_CHECKPOINT, 1 << 25, 1, 1 << 30,
               "refuse a model with a larger JSON file or safetensors header"),
    [OPTION_MAX_HEADER_VALUES] =
        NUMBER(INT, "max_header_values", SACCADE_SCOPE_CHECKPOINT, 1 << 20, 1, 1 << 30,
               "refuse a model with more values in a JSON file or safetensors header"),
    [OPTION_MAX_NESTING] = NUMBER(INT, "max_nesting", SACCADE_SCOPE_CHECKPOINT, 64, 1, 256,
                                  "refuse a model whose JSON is nested more deeply"),
    [OPTION_MAX_PARAMETERS] = NUMBER(INT, "max_parameters", SACCADE_SCOPE_CHECKPOINT, 1e10, 1, 1e13,
                                     "refuse a model with more parameters"),
    [OPTION_MAX_INPUT_SIDE] = NUMBER(INT, "max_input_side", SACCADE_SCOPE_CHECKPOINT, 4096, 1, 8192,
                                     "refuse a model whose input is wider or taller, in pixels"),
    [OPTION_MAX_INPUT_PATCHES] =
        NUMBER(INT, "max_input_patches", SACCADE_SCOPE_CHECKPOINT, 65536, 1, 65536,
               "refuse an SMT whose input or position table has more patches"),
};

const saccade_option_info *saccade_option_at(size_t index)
{
    return index < OPTION_COUNT ? &table[index] : NULL;
}
