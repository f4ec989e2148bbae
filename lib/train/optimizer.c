#include "train/optimizer.h"

#include "core/error.h"

#include <math.h>

size_t optimizer_size(const flat_parameters *parameters, int32_t shard_count)
{
    return ((shard_count + 3) * parameters->trained_size + 1) * sizeof(float);
}

saccade_status optimizer_create(optimizer *optimizer, const engine *engine,
                                const flat_parameters *parameters, int32_t shard_count)
{
    const int64_t size = parameters->trained_size;
    const size_t bytes = optimizer_size(parameters, shard_count);
    float *memory = engine->backend->allocate(engine->context->device, bytes);
    if (!memory)
        return FAIL(SACCADE_ERROR_MEMORY, "out of memory for %zu bytes of gradients", bytes);
    engine->backend->clear(engine->stream, memory, bytes);
    float *rest = memory + shard_count * size;
    *optimizer = (struct optimizer){parameters,  shard_count,     memory,         rest,
                                    rest + size, rest + 2 * size, rest + 3 * size};
    return SACCADE_OK;
}

void optimizer_release(optimizer *optimizer, const engine *engine)
{
    if (optimizer->shards)
        engine->backend->release(engine->context->device, optimizer->shards);
    *optimizer = (struct optimizer){0};
}

float *optimizer_shard(const optimizer *optimizer, int32_t shard)
{
    return optimizer->shards + shard * optimizer->parameters->trained_size;
}

void optimizer_collect(const optimizer *optimizer, const engine *engine)
{
    const int64_t size = optimizer->parameters->trained_size;
    engine->backend->collect_gradients(engine->stream, size, optimizer->shard_count, size,
                                       optimizer->shards, optimizer->gradients);
}

void optimizer_accumulate(const optimizer *optimizer, const engine *engine)
{
    const int64_t size = optimizer->parameters->trained_size;
    engine->backend->sum_rows(engine->stream, optimizer->shard_count, (int32_t)size,
                              optimizer->shards, optimizer->gradients);
    engine->backend->clear(engine->stream, optimizer->shards,
                           optimizer->shard_count * size * sizeof(float));
}

typedef struct update_job {
    const optimizer *optimizer;
    const update *update;
    float gradient_scale;
    int64_t head_offset; /* where the boosted matrices begin */
} update_job;

static void adamw(const update_job *job, const engine *engine, flat_range range, float boost,
                  float weight_decay)
{
    const optimizer *optimizer = job->optimizer;
    const saccade_adamw_args args = {
        .count = range.end - range.first,
        .step = job->update->step,
        .learning_rate = job->update->learning_rate * boost,
        .weight_decay = weight_decay,
        .beta1 = 0.9F,
        .beta2 = 0.99F,
        .epsilon = 1e-8F,
        .gradient_scale = job->gradient_scale,
        .gradients = optimizer->gradients + range.first,
        .values = optimizer->parameters->values + range.first,
        .first_moments = optimizer->first_moments + range.first,
        .second_moments = optimizer->second_moments + range.first,
    };
    engine->backend->adamw(engine->stream, &args);
}

static void update_matrix(const void *user, const engine *lane, const parameter *entry,
                          int64_t offset)
{
    const update_job *job = user;
    const linear_layer *layer = entry->layer;
    if (!job->update->muon || !entry->hidden) {
        const int64_t count = (int64_t)layer->outputs * layer->inputs;
        adamw(job, lane, (flat_range){offset, offset + count},
              offset >= job->head_offset ? job->update->head_boost : 1, job->update->weight_decay);
        return;
    }
    const saccade_muon_args args = {
        .rows = layer->outputs,
        .columns = layer->inputs,
        .learning_rate = job->update->learning_rate,
        .weight_decay = job->update->weight_decay,
        .momentum = 0.95F,
        .gradient_scale = job->gradient_scale,
        .gradients = job->optimizer->gradients + offset,
        .values = layer->matrix,
        .momenta = job->optimizer->first_moments + offset,
    };
    lane->backend->muon(lane->stream, &args);
}

saccade_status optimizer_update(const optimizer *optimizer, engine *engine, const update *update)
{
    const flat_parameters *flat = optimizer->parameters;
    float norm;
    engine->backend->squared_norm(engine->stream, flat->trained_size, optimizer->gradients,
                                  optimizer->squared_norm);
    engine->backend->download(engine->stream, &norm, optimizer->squared_norm, sizeof norm);
    TRY(engine_finish(engine));
    norm = sqrtf(norm);
    if (!isfinite(norm))
        return FAIL(SACCADE_ERROR_NUMERIC, "the gradient is NaN or infinite");

    const bool clips = update->clip > 0 && norm > update->clip;
    const flat_range arrays = flat_arrays_among(flat, update->first_entry, update->end_entry);
    const bool boosts = update->head_entries > 0 && update->head_boost != 1;
    const update_job job = {optimizer, update, clips ? update->clip / norm : 1,
                            boosts ? flat->offsets[update->end_entry - update->head_entries]
                                   : arrays.first};
    adamw(&job, engine, arrays, 1, 0);
    /* A large model's matrices outgrow the cache anyway, and one call shares them out evenly. */
    const bool at_once =
        optimizer->shard_count == 0 && !update->muon &&
        update->end_entry - update->first_entry == flat->table.count - flat->frozen;
    if (at_once && job.head_offset > 0)
        adamw(&job, engine, (flat_range){0, job.head_offset}, 1, update->weight_decay);
    if (at_once && boosts)
        adamw(&job, engine, (flat_range){job.head_offset, arrays.first}, update->head_boost,
              update->weight_decay);
    return flat_change_matrices(flat, engine, update->first_entry, update->end_entry,
                                at_once ? NULL : update_matrix, &job);
}

double schedule_factor(int64_t step, int64_t steps, double warmup_share)
{
    const int64_t warmup = llround(warmup_share * (double)steps);
    if (step < warmup)
        return (double)(step + 1) / (double)warmup;
    return 0.5 + 0.5 * cos(M_PI * (double)(step - warmup) / (double)(steps - warmup));
}
