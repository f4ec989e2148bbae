/* The C++ header: each wrapper gives what the C call gives, and owns what it should. */
#include <saccade/saccade.hpp>

#include <array>
#include <filesystem>
#include <thread>

/* Last, since Check's `fail` macro breaks the standard headers. */
#include <check.h>
extern "C" {
#include "support.h"
}

using namespace saccade;

#define ASSERT_THROWS(expression, expected, text)                                                  \
    do {                                                                                           \
        const Error error = thrown_by<Error>([&] { (void)(expression); });                         \
        ck_assert_msg(error.status() == (expected) && strstr(error.what(), (text)),                \
                      "status %d: %s", static_cast<int>(error.status()), error.what());            \
    } while (0)

template <class Exception, class Action>
static Exception thrown_by(Action action)
{
    try {
        action();
    } catch (const Exception &exception) {
        return exception;
    }
    throw std::logic_error("nothing was thrown");
}

template <class A, class B>
static bool same(const A &a, const B &b)
{
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

template <class... Types>
constexpr bool move_only = (... && (std::is_nothrow_move_constructible_v<Types> &&
                                    std::is_nothrow_move_assignable_v<Types> &&
                                    !std::is_copy_constructible_v<Types> &&
                                    !std::is_copy_assignable_v<Types>));
static_assert(move_only<Options, Context, Bytes, Image, Saliency, Selector, Result, Smt, Dataset,
                        Tdfn, Episode, Trainer, Loader>);

template <class... Types>
constexpr bool one_pointer = (... && (sizeof(Types) == sizeof(void *)));
static_assert(one_pointer<Context, Image, Result, Smt, Dataset, Tdfn, Trainer>);

static Image photo(const char *name)
{
    return Image::load(fixture_path("models/photos/%s.png", name));
}

static Smt tiny_model(const char *name = "hf-vit")
{
    return {Context{{"threads", 2}}, fixture_path("models/%s", name)};
}

START_TEST(options_keep_each_type)
{
    Options options{{"patches", 7}, {"tau", 0.5F}, {"selection", std::string("grid")}};
    options.set("seed", size_t{3}).set("sigma_center", 2).parse("bandwidth", "0.25");
    const Options moved = std::move(options);
    ck_assert_int_eq(moved.get_int("patches"), 7);
    ck_assert_int_eq(moved.get_int("seed"), 3);
    ck_assert_double_eq(moved.get_float("tau"), 0.5);
    ck_assert_double_eq(moved.get_float("sigma_center"), 2);
    ck_assert_double_eq(moved.get_float("bandwidth"), 0.25);
    ck_assert(moved.get_string("selection") == "grid");

    ck_assert_ptr_null(Options().get());
    ck_assert(Options().get_string("selection") == "saliency");
    ck_assert_ptr_eq(Options::table().front(), saccade_option_at(0));
    ck_assert_ptr_null(saccade_option_at(Options::table().size()));
}
END_TEST

START_TEST(failures_throw_with_the_c_message)
{
    ASSERT_THROWS(Options().set("patchs", 1), Status::argument, "patches");
    ASSERT_THROWS(Options().set("patches", 1.5), Status::argument, "patches");
    ASSERT_THROWS(Image::load(std::filesystem::path("absent.png")), Status::io, "absent.png");
    ASSERT_THROWS(Image::load(fixture_path("models/photos/wide.png"), {{"max_pixels", 1}}),
                  Status::limit, "wide.png");
    ASSERT_THROWS((Context{{"backend", "absent"}}), Status::backend, "absent");
    ASSERT_THROWS(tiny_model().classify(photo("wide"), {{"patches", 17}}), Status::argument, "17");
}
END_TEST

START_TEST(a_context_describes_itself)
{
    const Context context{{"threads", 3}};
    ck_assert_int_eq(context.threads(), 3);
    ck_assert(context.backend() == "cpu");
    ck_assert(context.description() == saccade_context_description(context.get()));
    ck_assert(version() == saccade_version());
}
END_TEST

START_TEST(ownership_moves_and_crosses_to_c)
{
    Image first = photo("wide"), second = photo("tall");
    saccade_image *const handle = first.get();
    second = Image(first.release());
    ck_assert(!first && second.get() == handle);
    std::swap(second, second);
    ck_assert_int_gt(second.width(), second.height());
    ASSERT_THROWS(tiny_model().classify(first), Status::argument, "NULL");
}
END_TEST

START_TEST(images_come_from_pixels_and_bytes)
{
    const std::array<uint8_t, 6> bgr{1, 2, 3, 4, 5, 6}, rgb{3, 2, 1, 6, 5, 4};
    const Image image = Image::wrap(bgr.data(), 1, 2, 3, Format::bgr);
    ck_assert(same(image.read(), rgb));
    ck_assert(same(Image::from_view(View(bgr.data(), 2, 1, Format::bgr)).read(), rgb));

    const std::array<uint16_t, 8> wide{3, 2, 1, 99, 6, 5, 4, 99};
    View view(wide.data(), 1, 2, Format::rgbx);
    ASSERT_THROWS(Image::from_view(view), Status::argument, "white");
    view.white = 255;
    ck_assert(same(Image::from_view(view).read(), rgb));

    const Bytes png = image.encode_png();
    ck_assert(same(Image::decode(png.data(), png.size()).read(), rgb));

    saccade_image *resized;
    ASSERT_OK(saccade_image_resize(image.get(), 5, 9, SACCADE_FILTER_BICUBIC, &resized));
    ck_assert(same(image.resize(5, 9, Filter::bicubic).read(), Image(resized).read()));
    std::array<uint8_t, 5> too_small{};
    ASSERT_THROWS(image.read(too_small), Status::argument, "");
}
END_TEST

START_TEST(saliency_selection_and_drawing_agree)
{
    const Context context;
    const Image image = photo("wide").resize(40, 24, Filter::bilinear);
    Saliency chain(context, {{"tau", 0.2}});
    ASSERT_THROWS(chain.read(), Status::argument, "run");
    const std::vector<float> map = chain.run(image).read();
    std::vector<float> expected(image.pixel_count());
    ASSERT_OK(saccade_saliency_read(chain.get(), SACCADE_STAGE_MAP, expected.data(), 960));
    ck_assert(map == expected && map != chain.read(Stage::laplace));

    Selector selector(context, {{"patch_size", 8}, {"tau", 0.2}});
    const std::vector<int32_t> patches = selector.select(image, 4);
    const std::vector<float> scores = selector.scores();
    ck_assert_uint_eq(scores.size(), 15);
    ck_assert_int_eq(patches[0], std::max_element(scores.begin(), scores.end()) - scores.begin());
    ck_assert(selector.select(View(map.data(), 40, 24, Format::gray), 4) == patches);
    ck_assert(selector.select_batch(image, 4) == patches && selector.scores() == scores);
    ASSERT_THROWS(selector.select(image, -1), Status::argument, "at least 1");
    ASSERT_THROWS(selector.select(image, 16), Status::argument, "16");

    saccade_image *heat, *boxes;
    ASSERT_OK(saccade_draw_heat_map(image.get(), map.data(), map.size(), &heat));
    ck_assert(draw_heat_map(image, map).read() == Image(heat).read());
    ASSERT_OK(saccade_draw_patches(image.get(), 8, patches.data(), 4, &boxes));
    ck_assert(draw_patches(image, 8, patches).read() == Image(boxes).read());
}
END_TEST

START_TEST(a_model_describes_itself)
{
    const Smt model = tiny_model();
    const std::array<int32_t, 9> expected{32, 32, 8, 16, 16, 7, 30, 2, 3};
    ck_assert(
        (expected == std::array{model.input_width(), model.input_height(), model.patch_size(),
                                model.patch_count(), model.default_patches(), model.class_count(),
                                model.embedding_size(), model.depth(), model.heads()}));
    ck_assert_int_eq(model.parameters(), saccade_smt_property(model.get(), SACCADE_SMT_PARAMETERS));
    ck_assert_int_eq(model.dense_macs(), saccade_smt_property(model.get(), SACCADE_SMT_DENSE_MACS));
    ck_assert(model.label(4) == "kite" && model.labels().size() == 7);
    thrown_by<std::out_of_range>([&] { model.label(7); });
    ck_assert_uint_eq(model.prepare(photo("tall")).pixel_count(), 1024);
}
END_TEST

START_TEST(a_loader_goes_on_after_a_bad_file)
{
    const Smt model = tiny_model();
    const Bytes png = photo("tall").encode_png();
    Loader loader(model);
    loader.add_file(temporary_path("missing.png"));
    loader.add_bytes(png.data(), png.size());
    ck_assert(thrown_by<Error>([&] { loader.next(); }).status() == Status::io);
    ck_assert(model.prepare(loader.next()).read() == model.prepare(photo("tall")).read());
}
END_TEST

START_TEST(a_batch_equals_the_c_call)
{
    const Smt model = tiny_model();
    const std::array images{photo("wide"), photo("tall"), photo("small")};
    const Options options{{"patches", 5}};
    const Result result = model.classify(images, options), expected;
    saccade_image *const handles[] = {images[0].get(), images[1].get(), images[2].get()};
    ASSERT_OK(saccade_smt_classify(model.get(), handles, 3, options.get(), expected.get()));

    size_t i = 0;
    for (const Answer answer : result) {
        const saccade_result *c = expected.get();
        using Floats = Span<const float>;
        ck_assert(same(answer.logits(), Floats(saccade_result_logits(c, i, nullptr), 7)));
        ck_assert(same(answer.embedding(), Floats(saccade_result_embedding(c, i, nullptr), 30)));
        ck_assert(
            same(answer.probabilities(), Floats(saccade_result_probabilities(c, i, nullptr), 7)));
        ck_assert(
            same(answer.patches(), Span<const int32_t>(saccade_result_patches(c, i, nullptr), 5)));
        ck_assert_int_eq(answer.macs(), saccade_result_macs(c, i++));
        const Floats logits = answer.logits();
        ck_assert_int_eq(answer.top(1).at(0),
                         std::max_element(logits.begin(), logits.end()) - logits.begin());
        ck_assert_uint_eq(answer.top(100).size(), 7);
    }
    ck_assert_uint_eq(i, 3);
    thrown_by<std::out_of_range>([&] { result[3]; });

    const Result features = tiny_model("hf-dinov2").classify(images[0]);
    ck_assert(features[0].top(1).empty() && !features[0].embedding().empty());
}
END_TEST

START_TEST(patch_lists_are_used_and_checked)
{
    const Smt model = tiny_model();
    const std::array images{photo("tall"), photo("wide")};
    const Result single = model.classify_patches(images[1], {6, 5, 8, 0});
    ck_assert(same(single[0].patches(), std::array{6, 5, 8, 0}));

    Result result;
    model.classify_patches(images, {1, 6, 5, 8, 0}, {1, 4}, {}, result);
    for (size_t i = 0; i < 7; i++)
        ck_assert_float_eq_tol(result[1].logits()[i], single[0].logits()[i], 1e-4);
    ASSERT_THROWS(model.classify_patches(images, {1, 2}, {2}, {}, result), Status::argument,
                  "each image");
    ASSERT_THROWS(model.classify_patches(images, {1, 2}, {1, 4}, {}, result), Status::argument,
                  "add up");
}
END_TEST

START_TEST(a_budget_is_calibrated_and_drawn)
{
    const Smt model = tiny_model();
    std::vector<Image> images;
    images.reserve(8);
    for (int i = 0; i < 8; i++)
        images.push_back(photo(i % 2 ? "tall" : "wide"));
    const std::string path = temporary_path("fitted.json");
    model.calibrate(images, path, {{"budget", 0.4}});
    const Smt calibrated(Context(), fixture_path("models/hf-vit"), {{"calibration", path.c_str()}});
    const Result result = calibrated.classify(images[0]);
    ck_assert_int_le(result[0].macs(), model.dense_macs() * 2 / 5);
    const Image picture =
        draw_acuity(model.prepare(images[0]), model.patch_size(), result[0].acuity());
    ck_assert_int_eq(picture.width(), model.input_width());
}
END_TEST

START_TEST(a_data_set_matches_a_model)
{
    const Image image = photo("small");
    const Bytes png = image.encode_png();
    for (const char *label : {"kite", "oak"}) {
        std::filesystem::create_directory(temporary_path("%s", label));
        write_whole_file(temporary_path("%s/a.png", label), png.data(), png.size());
    }
    const Dataset data(temporary_path("."));
    ck_assert(data.size() == 2 && data.label(1) == "oak");
    ck_assert(data.image(0).read() == image.read());
    ck_assert(same(data.match(tiny_model().labels()), std::array{4, 5}));
    ASSERT_THROWS(data.match({"kite", "elm"}), Status::format, "oak");
    thrown_by<std::out_of_range>([&] { data.label(2); });
}
END_TEST

START_TEST(a_model_lends_its_chain_and_its_inputs)
{
    const Smt model = tiny_model("smt-linear");
    const std::array images{photo("wide"), photo("tall")};
    const Image seen = model.prepare(images[1]);
    ck_assert(model.saliency().run(seen).read() ==
              Saliency(Context(), {{"sigma_surround", 3}, {"tau", 0.1}}).run(seen).read());

    const size_t size = 3 * seen.pixel_count();
    std::vector<uint8_t> inputs(2 * size);
    Result result;
    result.set_input_buffer(inputs);
    model.classify(images, {}, result);
    ck_assert(same(Span<uint8_t>(&inputs[size], size), seen.read()));
    result.set_input_buffer({inputs.data(), inputs.size() - 1});
    ASSERT_THROWS(model.classify(images, {}, result), Status::argument, "cannot hold 2 inputs");
    result.set_input_buffer({});
    model.classify(images, {}, result);
    ck_assert_uint_eq(result.size(), 2);
}
END_TEST

START_TEST(an_episode_retraces_classify)
{
    ck_assert(checkpoint_kind("tdfn-mnist") == Kind::tdfn);
    ck_assert(checkpoint_kind(fixture_path("models/hf-vit"), Options()) == Kind::smt);
    const Tdfn model(Context(), "tdfn-mnist");
    ck_assert(model.image_size() == 32 && model.overview_size() == 4 && model.region_size() == 8);
    ck_assert(model.label(7) == "7" && model.labels().size() == 10);
    const Image image = photo("wide");
    const Options options{{"fixations", 3}};
    const Result result = model.classify(image, options);
    const Span<const Fixation> path = result[0].fixations();

    Episode episode(Tdfn(Context(), "tdfn-mnist"), options);
    ASSERT_THROWS(episode.propose(), Status::argument, "not begun");
    for (episode.begin(image); !episode.done();)
        episode.fixate(episode.propose());
    ck_assert(path.size() == 3 && same(episode.answer().fixations(), path));
    ck_assert(same(episode.read(Head::classifier), episode.answer().probabilities()));
    ck_assert_uint_eq(episode.read(Head::reconstructor).size(),
                      episode.reconstruct().pixel_count());

    const int32_t *numbers = saccade_result_fixations(result.get(), 0, nullptr);
    ck_assert((path[2] == Fixation{numbers[4], numbers[5]}));
    saccade_image *picture;
    ASSERT_OK(saccade_draw_fixations(model.get(), image.get(), numbers, 3, &picture));
    ck_assert(draw_fixations(model, image, path).read() == Image(picture).read());
}
END_TEST

START_TEST(the_parts_equal_an_episode_that_is_brought_its_regions)
{
    const Tdfn model(Context(), "tdfn-mnist");
    const Image overview = model.prepare(photo("wide")), region = photo("small");
    Episode episode(model);
    episode.begin_overview(overview);
    ASSERT_THROWS(episode.fixate({5, 20}), Status::argument, "region");
    episode.fixate({5, 20}, region);

    std::vector<float> memory = model.low_resolution_channel(overview);
    for (const float value : model.high_resolution_channel(region, {5, 20}))
        memory.push_back(value);
    const std::vector<float> pair = model.hybrid_encoder(memory);
    for (const Head head : {Head::classifier, Head::reconstructor}) {
        const std::vector<float> alone = model.head(head, pair), stepped = episode.read(head);
        for (size_t i = 0; i < model.head_size(head); i++)
            ck_assert_float_eq_tol(alone.at(i), stepped.at(i), 1e-4);
    }
    const std::vector<float> map = model.head(Head::generator, pair);
    ck_assert_float_eq_tol(std::accumulate(map.begin(), map.end(), 0.0F), 1, 1e-4);
    ASSERT_THROWS(model.head(Head::classifier, memory), Status::argument, "one pair");
    memory.pop_back();
    ASSERT_THROWS(model.hybrid_encoder(memory), Status::argument, "whole pairs");
    ASSERT_THROWS(Tdfn(nullptr).low_resolution_channel(overview), Status::argument, "NULL");
}
END_TEST

struct Stop {
    std::thread::id thread;
};

START_TEST(a_callback_exception_reaches_the_caller)
{
    Options options;
    options.on_progress([](int64_t, int64_t) { throw Stop{}; });
    thrown_by<Stop>([&] { Smt(Context(), fixture_path("models/hf-vit"), options); });
    const Smt model = tiny_model();
    const Image image = photo("wide");
    thrown_by<Stop>([&] { (void)model.classify(image, options); });
    ASSERT_THROWS(model.classify(image, {{"patches", 17}}), Status::argument, "17");

    int64_t last = -1;
    options.on_progress([&last, owned = std::make_unique<int64_t>(10)](int64_t, int64_t total) {
        last = *owned + total;
    });
    Options moved = std::move(options);
    ck_assert_uint_eq(model.classify(image, moved).size(), 1);
    ck_assert_int_eq(last, 11);
    last = -1;
    ck_assert_uint_eq(model.classify(image, moved.on_progress(nullptr)).size(), 1);
    ck_assert_int_eq(last, -1);
}
END_TEST

START_TEST(threads_that_share_options_get_their_own_exceptions)
{
    const Smt model = tiny_model();
    const Image image = photo("wide");
    Options options;
    options.on_progress([](int64_t, int64_t) { throw Stop{std::this_thread::get_id()}; });
    std::array<int, 4> own{};
    std::vector<std::thread> threads;
    threads.reserve(own.size());
    for (int &count : own)
        threads.emplace_back([&] {
            for (int i = 0; i < 50; i++)
                count += thrown_by<Stop>([&] { (void)model.classify(image, options); }).thread ==
                         std::this_thread::get_id();
        });
    for (std::thread &thread : threads)
        thread.join();
    ck_assert((own == std::array{50, 50, 50, 50}));
}
END_TEST

START_TEST(a_trainer_stops_at_an_exception_and_goes_on)
{
    const std::array<uint8_t, 4> pixels{0, 200, 10, 250};
    const View first(pixels.data(), 1, 1, Format::gray);
    ck_assert(Dataset::from_arrays(first, 1, {3, 9}).label(1) == "9");
    const Context context;
    const std::string folder = temporary_path("run");
    Trainer trainer(context, Dataset::from_arrays(first, 1, {0, 1, 0, 1}, {"dark", "light"}),
                    folder, {{"width", 8}, {"depth", 1}, {"epochs", 3}, {"batch_size", 2}});
    thrown_by<Stop>([&] {
        trainer.run([](const Metrics &metrics) {
            if (metrics.step == 3)
                throw Stop{};
        });
    });
    const Metrics stopped = trainer.metrics();
    ck_assert(stopped.step == 3 && stopped.steps == 6 && stopped.epoch == 1 && stopped.epochs == 3);
    ck_assert(stopped.training_samples == 4 && stopped.loss > 0 && !stopped.phase.empty());
    trainer.run();
    ck_assert_int_eq(trainer.metrics().step, 6);
    ck_assert(Tdfn(context, folder).label(1) == "light");
}
END_TEST

START_TEST(a_trainer_takes_single_steps)
{
    const std::array<uint8_t, 2> pixels{0, 200};
    const View first(pixels.data(), 1, 1, Format::gray);
    const Context context;
    const Dataset data = Dataset::from_arrays(first, 1, {0, 1}, {"dark", "light"});
    const std::string folder = temporary_path("run");
    Options options{{"arch", "smt"}, {"image_size", 16}, {"width", 8}, {"depth", 1}};
    ck_assert_uint_gt(Trainer::plan(context, data, folder, options).backend_bytes, 0);
    /* As if a second rank did just the same. */
    bool fails = false;
    const auto twice = [&](DeviceFloats floats) {
        if (fails)
            throw Stop{};
        for (float &value : floats.values)
            value *= 2;
    };
    Trainer trainer(context, data, folder, options.all_reduce(twice, 0, 2));
    ck_assert(trainer.labels().at(1) == "light" && trainer.unreadable().empty());
    const double loss = trainer.backward(data.image(1), {1});
    const Trainer::Parameter bias = trainer.parameters().back();
    ck_assert(bias.name == "classifier.bias" && bias.count == 2);
    ck_assert_float_eq_tol(trainer.gradient().values[bias.offset + 1], -0.25F, 1e-6F);
    trainer.update(0.1);
    ck_assert_double_lt(trainer.backward(data.image(1), {1}), loss);
    trainer.save();
    ck_assert(Smt(context, folder).label(0) == "dark");
    trainer.backward();
    fails = true;
    thrown_by<Stop>([&] { trainer.update(); });
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, options_keep_each_type);
    tcase_add_test(tests, failures_throw_with_the_c_message);
    tcase_add_test(tests, a_context_describes_itself);
    tcase_add_test(tests, ownership_moves_and_crosses_to_c);
    tcase_add_test(tests, images_come_from_pixels_and_bytes);
    tcase_add_test(tests, saliency_selection_and_drawing_agree);
    tcase_add_test(tests, a_model_describes_itself);
    tcase_add_test(tests, a_loader_goes_on_after_a_bad_file);
    tcase_add_test(tests, a_batch_equals_the_c_call);
    tcase_add_test(tests, patch_lists_are_used_and_checked);
    tcase_add_test(tests, a_budget_is_calibrated_and_drawn);
    tcase_add_test(tests, a_data_set_matches_a_model);
    tcase_add_test(tests, a_model_lends_its_chain_and_its_inputs);
    tcase_add_test(tests, an_episode_retraces_classify);
    tcase_add_test(tests, the_parts_equal_an_episode_that_is_brought_its_regions);
    tcase_add_test(tests, a_trainer_stops_at_an_exception_and_goes_on);
    tcase_add_test(tests, a_trainer_takes_single_steps);
    tcase_add_test(tests, a_callback_exception_reaches_the_caller);
    tcase_add_test(tests, threads_that_share_options_get_their_own_exceptions);
}
