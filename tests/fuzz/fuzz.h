/* Fuzz targets, and what they share. They keep their files in the working directory, which the
 * caller makes a scratch folder. A broken promise aborts. */
#ifndef SACCADE_TESTS_FUZZ_H
#define SACCADE_TESTS_FUZZ_H

#include <saccade/saccade.h>

#include <stdbool.h>

typedef struct span {
    const uint8_t *bytes;
    size_t size;
} span;

typedef void (*seed_visitor)(span seed);

typedef struct fuzz_target {
    const char *name;
    bool (*accepts)(span input);
    /* Valid inputs that are made rather than kept in the corpus; may be NULL. */
    void (*make_seeds)(seed_visitor visit);
    bool is_text;
} fuzz_target;

enum { TARGET_COUNT = 7 };
extern const fuzz_target fuzz_targets[TARGET_COUNT];

bool fuzz_configs(span input), fuzz_exif(span input), fuzz_idx(span input), fuzz_labels(span input),
    fuzz_options(span input), fuzz_safetensors(span input), fuzz_state(span input);
void seed_configs(seed_visitor visit), seed_options(seed_visitor visit),
    seed_state(seed_visitor visit);

_Noreturn void broken_promise(const char *file, int line, const char *promise);
#define EXPECT(promise) ((promise) ? (void)0 : broken_promise(__FILE__, __LINE__, #promise))
#define EXPECT_OK(call) EXPECT((call) == SACCADE_OK)

/* Whether a call succeeded. A failure must be the input's fault, and leave a new message that
 * contains `text`. */
#define SUCCEEDS(call, text) (forget_message(), succeeded((call), (text)))
void forget_message(void);
bool succeeded(saccade_status status, const char *text);

/* Takes from an input of several files the bytes up to the next SEPARATOR. */
#define SEPARATOR "\n----\n"
span next_part(span *input);
span span_of(const char *text);

/* Sets name=value words and adds their scopes. False if any was refused. */
bool parse_options(span input, saccade_options *options, uint32_t *scopes);

/* An empty span removes the file. */
void put_file(const char *folder, const char *name, span contents);
void put_safetensors(const char *folder, const char *name, span header, span data);
/* The caller frees the bytes, which end with a NUL. */
span get_file(const char *folder, const char *name);
void remove_folder(const char *folder);

/* Each is made once, and kept. */
saccade_context *the_context(void);
saccade_image *the_image(void);
saccade_dataset *the_dataset(void);

/* Each runs the model unless that would be slow. Answers must be finite and in range. */
bool try_smt(saccade_smt *model, const saccade_options *options);
bool try_tdfn(saccade_tdfn *model, const saccade_options *options);
/* The same for an update on the_dataset, after which the run must save and resume. */
bool try_training(const char *folder, const saccade_options *options);

#endif
