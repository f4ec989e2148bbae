/* The checkpoints in tests/fixtures/models. */
#ifndef SACCADE_TESTS_MODEL_FIXTURES_H
#define SACCADE_TESTS_MODEL_FIXTURES_H

static const char *const model_fixtures[] = {
    "hf-vit",
    "hf-vit-new-names",
    "hf-vit-headless-shards",
    "hf-deit",
    "hf-deit-teacher",
    "hf-deit-headless",
    "hf-dinov2",
    "hf-dinov2-new-names",
    "smt-linear",
    "smt-linear-one-row",
    "timm-vit",
    "timm-distilled",
    "timm-deit3",
    "timm-registers",
    "timm-fc-norm",
    "timm-no-class-token",
    "timm-no-prefix",
    "timm-oblong",
};

#endif
