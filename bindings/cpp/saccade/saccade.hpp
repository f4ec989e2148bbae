/* libsaccade for C++17: move-only owners of the C handles, and exceptions in place of statuses.
 * Each class keeps the rules on threads and lifetimes that its C header gives. */
#ifndef SACCADE_SACCADE_HPP
#define SACCADE_SACCADE_HPP

#include <saccade/saccade.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace saccade {

enum class Status : int32_t {
    ok = SACCADE_OK,
    argument = SACCADE_ERROR_ARGUMENT,
    memory = SACCADE_ERROR_MEMORY,
    io = SACCADE_ERROR_IO,
    format = SACCADE_ERROR_FORMAT,
    unsupported = SACCADE_ERROR_UNSUPPORTED,
    backend = SACCADE_ERROR_BACKEND,
    cancelled = SACCADE_ERROR_CANCELLED,
    limit = SACCADE_ERROR_LIMIT,
    numeric = SACCADE_ERROR_NUMERIC
};

/* A failed call. what() is the C library's message. */
class Error : public std::runtime_error {
public:
    Error(Status status, const std::string &message) : runtime_error(message), status_(status) {}
    Status status() const noexcept { return status_; }

private:
    Status status_;
};

/* Borrowed elements. It converts from any contiguous container, and to std::span. */
template <class T>
class Span {
    template <class Range>
    using Pointer = decltype(std::data(std::declval<Range &>()));
    template <class Range>
    using IfRange = std::enable_if_t<
        std::is_convertible_v<std::remove_pointer_t<Pointer<Range>> (*)[], T (*)[]>>;

public:
    Span() = default;
    template <class Element, class = std::enable_if_t<std::is_convertible_v<Element *, T *>>>
    Span(Element *data, size_t size) noexcept : data_(data), size_(size)
    {
    }
    template <class Range, class = IfRange<Range>>
    Span(Range &&range) noexcept : Span(std::data(range), std::size(range))
    {
    }
    /* For arguments only: the list ends with the statement. */
    Span(std::initializer_list<std::remove_const_t<T>> list) noexcept
        : Span(list.begin(), list.size())
    {
    }

    T *data() const noexcept { return data_; }
    size_t size() const noexcept { return size_; }
    bool empty() const noexcept { return size_ == 0; }
    T *begin() const noexcept { return data_; }
    T *end() const noexcept { return data_ + size_; }
    T &operator[](size_t index) const noexcept { return data_[index]; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

/* Floats in a backend's memory, of a SACCADE_DEVICE_ kind. Only the host's can be indexed. */
struct DeviceFloats {
    Span<float> values;
    int32_t device;
    void *stream; /* the cudaStream_t in whose order they are ready, or null if they are now */
};

/* A text argument, not copied: a C string, a std::string or a std::filesystem::path. */
class Text {
public:
    Text(const char *text) noexcept : text_(text) {}
    template <class String, class = decltype(std::declval<const String &>().c_str())>
    Text(const String &text) noexcept : text_(text.c_str())
    {
    }
    operator const char *() const noexcept { return text_; }

private:
    const char *text_;
};

namespace detail {

/* What a progress callback threw, on its way past the C frames. Callbacks run on the calling
 * thread, so threads that share one Options do not see each other's. */
inline std::exception_ptr &callback_exception() noexcept
{
    static thread_local std::exception_ptr thrown;
    return thrown;
}

[[noreturn, gnu::noinline, gnu::cold]] inline void throw_failure(saccade_status status)
{
    /* A cancelled run that then fails to save reports that failure instead. */
    const std::exception_ptr thrown = std::exchange(callback_exception(), nullptr);
    if ((status == SACCADE_ERROR_CANCELLED || status == SACCADE_ERROR_BACKEND) && thrown)
        std::rethrow_exception(thrown);
    throw Error(static_cast<Status>(status), saccade_error_message());
}

inline void check(saccade_status status)
{
    if (status != SACCADE_OK)
        throw_failure(status);
}

/* Calls a C function whose last parameter is its output. */
template <class Output, class Function, class... Arguments>
Output output_of(Function function, Arguments... arguments)
{
    Output output{};
    check(function(arguments..., &output));
    return output;
}

inline std::string_view text_or_empty(const char *text) noexcept
{
    return text ? text : std::string_view();
}

inline size_t checked_index(size_t index, size_t size, const char *noun)
{
    if (index >= size)
        throw std::out_of_range(std::string("there is no such ") + noun);
    return index;
}

/* The base of every class below. One that was moved from is empty, and its calls throw. */
template <class C, void (*destroy)(C *)>
class Handle {
public:
    /* Takes ownership of a handle from the C interface. */
    explicit Handle(C *handle) noexcept : handle_(handle) {}
    Handle(Handle &&other) noexcept : handle_(other.release()) {}
    Handle &operator=(Handle &&other) noexcept
    {
        destroy(std::exchange(handle_, other.release()));
        return *this;
    }
    ~Handle() { destroy(handle_); }

    C *get() const noexcept { return handle_; }
    [[nodiscard]] C *release() noexcept { return std::exchange(handle_, nullptr); }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

protected:
    template <class Function, class... Arguments>
    static C *create(Function function, Arguments... arguments)
    {
        return output_of<C *>(function, arguments...);
    }

private:
    C *handle_;
};

} // namespace detail

inline std::string_view version() noexcept
{
    return saccade_version();
}

/* Settings by name: Options{{"patches", 49}, {"selection", "grid"}}. Options with nothing set
 * allocate nothing. */
class Options : private detail::Handle<saccade_options, saccade_options_destroy> {
public:
    /* An integer, a real number or text. */
    class Value {
    public:
        template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
        Value(Number number) noexcept
            : value_(static_cast<std::conditional_t<std::is_integral_v<Number>, int64_t, double>>(
                  number))
        {
        }
        template <class String, std::enable_if_t<std::is_convertible_v<String, Text>, int> = 0>
        Value(const String &text) noexcept : value_(Text(text))
        {
        }

    private:
        friend Options;
        std::variant<int64_t, double, Text> value_;
    };
    struct Setting {
        Text name;
        Value value;
    };

    Options() noexcept : Handle(nullptr) {}
    Options(std::initializer_list<Setting> settings) : Options()
    {
        for (const Setting &setting : settings)
            set(setting.name, setting.value);
    }

    /* NULL, which means the defaults, until something is set. */
    using Handle::get;

    Options &set(Text name, const Value &value)
    {
        if (const auto *integer = std::get_if<int64_t>(&value.value_))
            detail::check(saccade_options_set_int(writable(), name, *integer));
        else if (const auto *real = std::get_if<double>(&value.value_))
            detail::check(saccade_options_set_float(writable(), name, *real));
        else if (const auto *text = std::get_if<Text>(&value.value_))
            detail::check(saccade_options_set_string(writable(), name, *text));
        return *this;
    }
    Options &parse(Text name, Text text)
    {
        detail::check(saccade_options_parse(writable(), name, text));
        return *this;
    }

    int64_t get_int(Text name) const
    {
        return detail::output_of<int64_t>(saccade_options_get_int, get(), name);
    }
    double get_float(Text name) const
    {
        return detail::output_of<double>(saccade_options_get_float, get(), name);
    }
    std::string get_string(Text name) const
    {
        return detail::output_of<const char *>(saccade_options_get_string, get(), name);
    }

    /* Keeps `callback`, and calls callback(done, total) between the steps of long work. To stop
     * the work, throw: the exception comes out of the call that was running. */
    template <class Callback>
    Options &on_progress(Callback callback)
    {
        static_assert(std::is_void_v<std::invoke_result_t<Callback &, int64_t, int64_t>>,
                      "a progress callback returns nothing, and cancels by throwing");
        auto kept = std::make_shared<Callback>(std::move(callback));
        detail::check(saccade_options_set_progress(writable(), report<Callback>, kept.get()));
        callback_ = std::move(kept);
        return *this;
    }
    Options &on_progress(std::nullptr_t)
    {
        detail::check(saccade_options_set_progress(writable(), nullptr, nullptr));
        callback_.reset();
        return *this;
    }

    /* Makes a Trainer one of `ranks`. callback(floats) sums them in place over all of those, and
     * is not copied: it must outlive the Trainer. */
    template <class Callback>
    Options &all_reduce(Callback &callback, int32_t rank, int32_t ranks)
    {
        void *user = const_cast<void *>(static_cast<const void *>(std::addressof(callback)));
        detail::check(
            saccade_options_set_all_reduce(writable(), reduce<Callback>, user, rank, ranks));
        return *this;
    }

    /* A cudaStream_t, whose queued work a context's calls wait for. */
    Options &stream(void *handle)
    {
        detail::check(saccade_options_set_stream(writable(), handle));
        return *this;
    }

    /* Every option's name, type, range, default and help. */
    static std::vector<const saccade_option_info *> table()
    {
        std::vector<const saccade_option_info *> rows;
        while (const saccade_option_info *row = saccade_option_at(rows.size()))
            rows.push_back(row);
        return rows;
    }

private:
    saccade_options *writable()
    {
        if (!get())
            Handle::operator=(Handle(create(saccade_options_create)));
        return get();
    }
    template <class Callback, class... Arguments>
    static int32_t call(void *callback, Arguments &&...arguments) noexcept
    {
        try {
            (*static_cast<Callback *>(callback))(std::forward<Arguments>(arguments)...);
            return 0;
        } catch (...) {
            detail::callback_exception() = std::current_exception();
            return 1;
        }
    }
    template <class Callback>
    static int32_t report(void *callback, int64_t done, int64_t total) noexcept
    {
        return call<Callback>(callback, done, total);
    }
    template <class Callback>
    static int32_t reduce(void *callback, float *values, int64_t count, int32_t device,
                          void *stream) noexcept
    {
        return call<Callback>(callback,
                              DeviceFloats{{values, static_cast<size_t>(count)}, device, stream});
    }

    std::shared_ptr<void> callback_;
};

/* A backend and its worker threads. What is made from a context may outlive it. */
class Context : public detail::Handle<saccade_context, saccade_context_destroy> {
public:
    using Handle::Handle;
    explicit Context(const Options &options = {})
        : Handle(create(saccade_context_create, options.get()))
    {
    }
    Context(std::initializer_list<Options::Setting> settings) : Context(Options(settings)) {}

    int32_t threads() const noexcept { return saccade_context_threads(get()); }
    std::string_view backend() const noexcept
    {
        return detail::text_or_empty(saccade_context_backend(get()));
    }
    std::string_view description() const noexcept
    {
        return detail::text_or_empty(saccade_context_description(get()));
    }
};

enum class Format : int32_t {
    gray = SACCADE_FORMAT_GRAY,
    rgb = SACCADE_FORMAT_RGB,
    bgr = SACCADE_FORMAT_BGR,
    rgba = SACCADE_FORMAT_RGBA,
    bgra = SACCADE_FORMAT_BGRA,
    rgbx = SACCADE_FORMAT_RGBX,
    bgrx = SACCADE_FORMAT_BGRX
};

enum class Filter : int32_t {
    bilinear = SACCADE_FILTER_BILINEAR,
    bicubic = SACCADE_FILTER_BICUBIC,
    lanczos = SACCADE_FILTER_LANCZOS
};

/* The caller's uint8_t, uint16_t or float samples, packed and interleaved. Change the strides for
 * any other layout. An image of wider samples needs `black` and `white` set. */
struct View : saccade_view {
    template <class Sample>
    View(const Sample *samples, int32_t columns, int32_t rows, Format channels) noexcept
        : saccade_view()
    {
        size = sizeof(saccade_view);
        format = static_cast<int32_t>(channels);
        type = type_of(samples);
        device = SACCADE_DEVICE_HOST;
        data = samples;
        width = columns;
        height = rows;
        channel_stride = sizeof(Sample);
        pixel_stride = channel_stride * count_of(channels);
        row_stride = pixel_stride * columns;
    }

private:
    static int32_t type_of(const uint8_t *) noexcept { return SACCADE_TYPE_U8; }
    static int32_t type_of(const uint16_t *) noexcept { return SACCADE_TYPE_U16; }
    static int32_t type_of(const float *) noexcept { return SACCADE_TYPE_F32; }
    static int32_t count_of(Format channels) noexcept
    {
        if (channels == Format::gray)
            return 1;
        return channels == Format::rgb || channels == Format::bgr ? 3 : 4;
    }
};

/* An encoded file. */
class Bytes : private detail::Handle<uint8_t, saccade_bytes_destroy> {
public:
    const uint8_t *data() const noexcept { return get(); }
    size_t size() const noexcept { return get() ? size_ : 0; }
    const uint8_t *begin() const noexcept { return data(); }
    const uint8_t *end() const noexcept { return data() + size(); }

private:
    friend class Image;
    Bytes(uint8_t *bytes, size_t size) noexcept : Handle(bytes), size_(size) {}
    size_t size_;
};

class Image : public detail::Handle<saccade_image, saccade_image_destroy> {
public:
    using Handle::Handle;

    static Image load(Text path, const Options &options = {})
    {
        return Image(create(saccade_image_load, path, options.get()));
    }
    static Image decode(const void *bytes, size_t size, const Options &options = {})
    {
        return Image(create(saccade_image_decode, bytes, size, options.get()));
    }
    /* These two borrow 8-bit pixels, which must outlive the image. */
    static Image wrap(const void *pixels, int32_t width, int32_t height, int64_t row_stride,
                      Format format)
    {
        return Image(create(saccade_image_wrap, pixels, width, height, row_stride,
                            static_cast<int32_t>(format)));
    }
    static Image from_view(const saccade_view &view)
    {
        return Image(create(saccade_image_from_view, &view));
    }

    int32_t width() const noexcept { return saccade_image_width(get()); }
    int32_t height() const noexcept { return saccade_image_height(get()); }
    size_t pixel_count() const noexcept
    {
        return static_cast<size_t>(width()) * static_cast<size_t>(height());
    }

    /* The picture as packed RGB. */
    void read(Span<uint8_t> rgb) const
    {
        detail::check(saccade_image_read(get(), rgb.data(), rgb.size()));
    }
    std::vector<uint8_t> read() const
    {
        std::vector<uint8_t> rgb(pixel_count() * 3);
        read(rgb);
        return rgb;
    }

    [[nodiscard]] Image resize(int32_t new_width, int32_t new_height, Filter filter) const
    {
        return Image(create(saccade_image_resize, get(), new_width, new_height,
                            static_cast<int32_t>(filter)));
    }
    Bytes encode_png() const
    {
        uint8_t *bytes = nullptr;
        size_t size = 0;
        detail::check(saccade_image_encode_png(get(), &bytes, &size));
        return {bytes, size};
    }
};

inline Image draw_heat_map(const Image &image, Span<const float> map)
{
    return Image(detail::output_of<saccade_image *>(saccade_draw_heat_map, image.get(), map.data(),
                                                    map.size()));
}

inline Image draw_patches(const Image &image, int32_t patch_size, Span<const int32_t> patches)
{
    return Image(detail::output_of<saccade_image *>(saccade_draw_patches, image.get(), patch_size,
                                                    patches.data(), patches.size()));
}

inline Image draw_acuity(const Image &image, int32_t patch_size, Span<const float> acuity)
{
    return Image(detail::output_of<saccade_image *>(saccade_draw_acuity, image.get(), patch_size,
                                                    acuity.data(), acuity.size()));
}

/* A model's argument: one image, or a contiguous container of them. */
class Batch {
public:
    Batch(const Image &image) noexcept : images_(&image, 1) {}
    template <class Range,
              class = std::enable_if_t<std::is_convertible_v<const Range &, Span<const Image>>>>
    Batch(const Range &images) noexcept : images_(images)
    {
    }

    size_t size() const noexcept { return images_.size(); }
    /* An Image is its handle and nothing more, so C can read the caller's array as it lies. */
    saccade_image *const *handles() const noexcept
    {
        static_assert(std::is_standard_layout_v<Image> && sizeof(Image) == sizeof(void *));
        return reinterpret_cast<saccade_image *const *>(images_.data());
    }

private:
    Span<const Image> images_;
};

enum class Stage : int32_t {
    luminance = SACCADE_STAGE_LUMINANCE,
    contrast = SACCADE_STAGE_CONTRAST,
    laplace = SACCADE_STAGE_LAPLACE,
    cosine = SACCADE_STAGE_COSINE,
    sine = SACCADE_STAGE_SINE,
    eccentricity = SACCADE_STAGE_ECCENTRICITY,
    map = SACCADE_STAGE_MAP
};

/* The curvature filter chain. One thread uses it at a time. */
class Saliency : public detail::Handle<saccade_saliency, saccade_saliency_destroy> {
public:
    using Handle::Handle;
    explicit Saliency(const Context &context, const Options &options = {})
        : Handle(create(saccade_saliency_create, context.get(), options.get()))
    {
    }

    Saliency &run(const Image &image)
    {
        detail::check(saccade_saliency_run(get(), image.get()));
        pixel_count_ = image.pixel_count();
        return *this;
    }
    /* One stage of the last run, row by row. */
    void read(Stage stage, Span<float> values)
    {
        detail::check(saccade_saliency_read(get(), static_cast<int32_t>(stage), values.data(),
                                            values.size()));
    }
    std::vector<float> read(Stage stage = Stage::map)
    {
        std::vector<float> values(pixel_count_);
        read(stage, values);
        return values;
    }

private:
    size_t pixel_count_ = 1; /* never 0, so that a read before any run is reported as that */
};

/* Chooses patches, best first, from an image or the caller's map. One thread uses it at a time. */
class Selector : public detail::Handle<saccade_selector, saccade_selector_destroy> {
public:
    explicit Selector(const Context &context, const Options &options = {})
        : Handle(create(saccade_selector_create, context.get(), options.get())),
          patch_size_(options.get_int("patch_size"))
    {
    }

    /* Fills the whole of `patches`. */
    void select(const Image &image, Span<int32_t> patches)
    {
        detail::check(saccade_selector_select(get(), image.get(), count(patches), patches.data()));
        note_grid(image.width(), image.height());
    }
    void select(const saccade_view &map, Span<int32_t> patches)
    {
        detail::check(saccade_selector_select_map(get(), &map, count(patches), patches.data()));
        note_grid(map.width, map.height);
    }
    template <class ImageOrMap>
    std::vector<int32_t> select(const ImageOrMap &source, int32_t patch_count)
    {
        std::vector<int32_t> patches = room(1, patch_count);
        select(source, Span<int32_t>(patches));
        return patches;
    }

    /* `patch_count` patches for each image in turn. */
    std::vector<int32_t> select_batch(Batch images, int32_t patch_count)
    {
        std::vector<int32_t> patches = room(images.size(), patch_count);
        detail::check(saccade_selector_select_batch(get(), images.handles(), images.size(),
                                                    patch_count, patches.data()));
        if (images.size() > 0) {
            const saccade_image *last = images.handles()[images.size() - 1];
            note_grid(saccade_image_width(last), saccade_image_height(last));
        }
        return patches;
    }

    /* Every patch's sum of the map from the last selection. */
    void scores(Span<float> sums)
    {
        detail::check(saccade_selector_scores(get(), sums.data(), sums.size()));
    }
    std::vector<float> scores()
    {
        std::vector<float> sums(grid_size_);
        scores(sums);
        return sums;
    }

private:
    static std::vector<int32_t> room(size_t images, int32_t patch_count)
    {
        if (patch_count < 1)
            throw Error(Status::argument, "the number of patches must be at least 1");
        return std::vector<int32_t>(images * static_cast<size_t>(patch_count));
    }
    static int32_t count(Span<int32_t> patches) noexcept
    {
        return static_cast<int32_t>(std::min<size_t>(patches.size(), INT32_MAX));
    }
    void note_grid(int32_t width, int32_t height) noexcept
    {
        grid_size_ = static_cast<size_t>((width / patch_size_) * (height / patch_size_));
    }

    int64_t patch_size_;
    size_t grid_size_ = 1; /* never 0, as in Saliency */
};

/* The centre of a region that a TDFN looks at, in the pixels of the model's input. */
struct Fixation {
    int32_t x, y;

    bool operator==(const Fixation &other) const noexcept { return x == other.x && y == other.y; }
    bool operator!=(const Fixation &other) const noexcept { return !(*this == other); }
};
static_assert(sizeof(Fixation) == 2 * sizeof(int32_t), "C lists fixations as x, y, x, y");

/* A result's answer for one image. It and its spans last until the result is filled again. */
class Answer {
public:
    Span<const float> logits() const noexcept { return array(saccade_result_logits); }
    Span<const float> probabilities() const noexcept { return array(saccade_result_probabilities); }
    Span<const float> embedding() const noexcept { return array(saccade_result_embedding); }
    Span<const int32_t> patches() const noexcept { return array(saccade_result_patches); }
    Span<const float> acuity() const noexcept { return array(saccade_result_acuity); }
    Span<const Fixation> fixations() const noexcept
    {
        const Span<const int32_t> first = array(saccade_result_fixations);
        return {reinterpret_cast<const Fixation *>(first.data()), first.size()};
    }
    int64_t macs() const noexcept { return saccade_result_macs(result_, image_); }

    /* Writes classes, likeliest first, and returns how many. */
    size_t top(Span<int32_t> classes) const noexcept
    {
        return saccade_result_top(result_, image_, classes.data(), classes.size());
    }
    std::vector<int32_t> top(size_t count) const
    {
        std::vector<int32_t> classes(std::min(count, logits().size()));
        top(classes);
        return classes;
    }

private:
    friend class Episode;
    friend class Result;
    Answer(const saccade_result *result, size_t image) noexcept : result_(result), image_(image) {}
    template <class T>
    Span<const T> array(const T *(*getter)(const saccade_result *, size_t, size_t *)) const noexcept
    {
        size_t length = 0;
        const T *values = getter(result_, image_, &length);
        return {values, length};
    }

    const saccade_result *result_;
    size_t image_;
};

/* An Answer for each image of a call. */
class Result : public detail::Handle<saccade_result, saccade_result_destroy> {
public:
    class iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = Answer;
        using reference = Answer;
        using pointer = void;
        using difference_type = std::ptrdiff_t;

        iterator() = default;
        iterator(const saccade_result *result, size_t image) : result_(result), image_(image) {}
        Answer operator*() const noexcept { return {result_, image_}; }
        iterator &operator++() noexcept { return *this = {result_, image_ + 1}; }
        iterator operator++(int) noexcept { return {result_, image_++}; }
        bool operator==(const iterator &other) const noexcept { return image_ == other.image_; }
        bool operator!=(const iterator &other) const noexcept { return image_ != other.image_; }

    private:
        const saccade_result *result_ = nullptr;
        size_t image_ = 0;
    };

    using Handle::Handle;
    Result() : Handle(create(saccade_result_create)) {}

    /* Later calls also copy each image, as the model saw it, into `pixels`; {} ends that. */
    void set_input_buffer(Span<uint8_t> pixels)
    {
        detail::check(saccade_result_set_input_buffer(get(), pixels.data(), pixels.size()));
    }

    size_t size() const noexcept { return saccade_result_count(get()); }
    iterator begin() const noexcept { return {get(), 0}; }
    iterator end() const noexcept { return {get(), size()}; }
    Answer operator[](size_t image) const &
    {
        return {get(), detail::checked_index(image, size(), "image in the result")};
    }
    /* The answer would outlive a temporary result. */
    Answer operator[](size_t image) const && = delete;
};

enum class Kind : int32_t { smt = SACCADE_KIND_SMT, tdfn = SACCADE_KIND_TDFN };

/* Which class opens a folder or a built-in model. */
inline Kind checkpoint_kind(Text folder)
{
    return static_cast<Kind>(detail::output_of<int32_t>(saccade_checkpoint_kind, folder));
}

/* The same within the options' limits. */
inline Kind checkpoint_kind(Text folder, const Options &options)
{
    return static_cast<Kind>(
        detail::output_of<int32_t>(saccade_checkpoint_identify, folder, options.get()));
}

namespace detail {

/* What every kind of model has. */
template <class C, void (*destroy)(C *), auto classify_with, auto prepare_for, auto property_of,
          auto label_of>
class Model : public Handle<C, destroy> {
public:
    using Handle<C, destroy>::Handle;

    /* A form that takes a result reuses its memory. */
    void classify(Batch images, const Options &options, Result &result) const
    {
        check(classify_with(this->get(), images.handles(), images.size(), options.get(),
                            result.get()));
    }
    [[nodiscard]] Result classify(Batch images, const Options &options = {}) const
    {
        Result result;
        classify(images, options, result);
        return result;
    }

    /* What the model sees, to which patches and fixations refer. */
    Image prepare(const Image &image) const
    {
        return Image(output_of<saccade_image *>(prepare_for, this->get(), image.get()));
    }

    /* The model owns its labels. */
    std::string_view label(int32_t class_index) const
    {
        if (const char *text = label_of(this->get(), class_index))
            return text;
        throw std::out_of_range("there is no such class in the model");
    }
    std::vector<const char *> labels() const
    {
        std::vector<const char *> all;
        while (const char *text = label_of(this->get(), static_cast<int32_t>(all.size())))
            all.push_back(text);
        return all;
    }

protected:
    template <class Number = int32_t>
    Number property(int32_t which) const noexcept
    {
        return static_cast<Number>(property_of(this->get(), which));
    }
};

} // namespace detail

/* The sensorimotor transformer. Any number of threads may use one at once. */
class Smt : public detail::Model<saccade_smt, saccade_smt_destroy, saccade_smt_classify,
                                 saccade_smt_prepare, saccade_smt_property, saccade_smt_label> {
public:
    using Model::Model;
    Smt(const Context &context, Text folder, const Options &options = {})
        : Model(create(saccade_smt_load, context.get(), folder, options.get()))
    {
    }

    /* `patches` holds the images' lists one after another, and `counts` their lengths. */
    void classify_patches(Batch images, Span<const int32_t> patches, Span<const int32_t> counts,
                          const Options &options, Result &result) const
    {
        if (counts.size() != images.size() ||
            std::accumulate(counts.begin(), counts.end(), int64_t{0}) !=
                static_cast<int64_t>(patches.size()))
            throw Error(
                Status::argument,
                "there must be a count for each image, and they must add up to the patches");
        detail::check(saccade_smt_classify_patches(get(), images.handles(), images.size(),
                                                   patches.data(), counts.data(), options.get(),
                                                   result.get()));
    }
    [[nodiscard]] Result classify_patches(const Image &image, Span<const int32_t> patches,
                                          const Options &options = {}) const
    {
        Result result;
        classify_patches(image, patches, {static_cast<int32_t>(patches.size())}, options, result);
        return result;
    }

    /* Writes a file for the `calibration` option. */
    void calibrate(Batch images, Text path, const Options &options = {}) const
    {
        detail::check(
            saccade_smt_calibrate(get(), images.handles(), images.size(), options.get(), path));
    }

    /* A filter chain with the settings that the model selects by. */
    Saliency saliency() const
    {
        return Saliency(detail::output_of<saccade_saliency *>(saccade_smt_saliency, get()));
    }

    int32_t input_width() const noexcept { return property(SACCADE_SMT_INPUT_WIDTH); }
    int32_t input_height() const noexcept { return property(SACCADE_SMT_INPUT_HEIGHT); }
    int32_t patch_size() const noexcept { return property(SACCADE_SMT_PATCH_SIZE); }
    int32_t patch_count() const noexcept { return property(SACCADE_SMT_PATCH_COUNT); }
    int32_t default_patches() const noexcept { return property(SACCADE_SMT_DEFAULT_PATCHES); }
    int32_t class_count() const noexcept { return property(SACCADE_SMT_CLASS_COUNT); }
    int32_t embedding_size() const noexcept { return property(SACCADE_SMT_EMBEDDING_SIZE); }
    int32_t depth() const noexcept { return property(SACCADE_SMT_DEPTH); }
    int32_t heads() const noexcept { return property(SACCADE_SMT_HEADS); }
    int64_t parameters() const noexcept { return property<int64_t>(SACCADE_SMT_PARAMETERS); }
    int64_t dense_macs() const noexcept { return property<int64_t>(SACCADE_SMT_DENSE_MACS); }
};

enum class Head : int32_t {
    classifier = SACCADE_HEAD_CLASSIFIER,
    reconstructor = SACCADE_HEAD_RECONSTRUCTOR,
    generator = SACCADE_HEAD_GENERATOR
};

/* The task-driven fixation network. Any number of threads may use one at once. */
class Tdfn : public detail::Model<saccade_tdfn, saccade_tdfn_destroy, saccade_tdfn_classify,
                                  saccade_tdfn_prepare, saccade_tdfn_property, saccade_tdfn_label> {
public:
    using Model::Model;
    Tdfn(const Context &context, Text folder, const Options &options = {})
        : Model(create(saccade_tdfn_load, context.get(), folder, options.get()))
    {
    }

    /* The parts exchange pairs of tokens: 2 * width() values. */
    std::vector<float> low_resolution_channel(const Image &overview) const
    {
        return pair_from(saccade_tdfn_low_resolution_channel, overview.get());
    }
    std::vector<float> high_resolution_channel(const Image &region, Fixation at) const
    {
        return pair_from(saccade_tdfn_high_resolution_channel, region.get(), at.x, at.y);
    }
    /* `work_memory` holds pairs one after another, the overview's first. */
    std::vector<float> hybrid_encoder(Span<const float> work_memory) const
    {
        if (work_memory.size() % pair_size() != 0)
            throw Error(Status::argument, "work memory must hold whole pairs");
        return pair_from(saccade_tdfn_hybrid_encoder, work_memory.data(),
                         work_memory.size() / pair_size());
    }
    std::vector<float> head(Head which, Span<const float> pair) const
    {
        if (pair.size() != pair_size())
            throw Error(Status::argument, "a head reads exactly one pair");
        std::vector<float> values(head_size(which));
        detail::check(saccade_tdfn_head(get(), static_cast<int32_t>(which), pair.data(),
                                        values.data(), values.size()));
        return values;
    }
    /* The number of values that a head gives. */
    size_t head_size(Head which) const noexcept
    {
        if (which == Head::classifier)
            return length(class_count());
        if (which == Head::generator)
            return length(grid_size()) * length(grid_size());
        return length(image_size()) * length(image_size()) * length(channels());
    }

    int32_t image_size() const noexcept { return property(SACCADE_TDFN_IMAGE_SIZE); }
    int32_t channels() const noexcept { return property(SACCADE_TDFN_CHANNELS); }
    int32_t overview_size() const noexcept { return property(SACCADE_TDFN_OVERVIEW_SIZE); }
    int32_t region_size() const noexcept { return property(SACCADE_TDFN_REGION_SIZE); }
    int32_t fixation_stride() const noexcept { return property(SACCADE_TDFN_FIXATION_STRIDE); }
    int32_t grid_size() const noexcept { return property(SACCADE_TDFN_GRID_SIZE); }
    int32_t class_count() const noexcept { return property(SACCADE_TDFN_CLASS_COUNT); }
    int32_t width() const noexcept { return property(SACCADE_TDFN_WIDTH); }
    int32_t depth() const noexcept { return property(SACCADE_TDFN_DEPTH); }
    int32_t heads() const noexcept { return property(SACCADE_TDFN_HEADS); }
    int64_t parameters() const noexcept { return property<int64_t>(SACCADE_TDFN_PARAMETERS); }

private:
    /* An empty model's properties are -1, and its calls must reach C to be refused. */
    static size_t length(int32_t property) noexcept
    {
        return static_cast<size_t>(std::max(property, 1));
    }
    size_t pair_size() const noexcept { return 2 * length(width()); }
    template <class Part, class... Arguments>
    std::vector<float> pair_from(Part part, Arguments... arguments) const
    {
        std::vector<float> pair(pair_size());
        detail::check(part(get(), arguments..., pair.data()));
        return pair;
    }
};

inline Image draw_fixations(const Tdfn &model, const Image &image, Span<const Fixation> fixations)
{
    return Image(detail::output_of<saccade_image *>(
        saccade_draw_fixations, model.get(), image.get(),
        reinterpret_cast<const int32_t *>(fixations.data()), fixations.size()));
}

/* One picture's looks, stepped by the caller. It may outlive its model. One thread uses it at a
 * time. */
class Episode : public detail::Handle<saccade_episode, saccade_episode_destroy> {
public:
    explicit Episode(const Tdfn &model, const Options &options = {})
        : Handle(create(saccade_episode_create, model.get(), options.get())),
          head_sizes_{model.head_size(Head::classifier), model.head_size(Head::reconstructor),
                      model.head_size(Head::generator)}
    {
    }

    void begin(const Image &image) { detail::check(saccade_episode_begin(get(), image.get())); }
    /* Each fixation must then bring its region. */
    void begin_overview(const Image &overview)
    {
        detail::check(saccade_episode_begin_overview(get(), overview.get()));
    }
    bool done() const noexcept { return saccade_episode_is_done(get()) != 0; }

    Fixation propose()
    {
        Fixation at{};
        detail::check(saccade_episode_propose(get(), &at.x, &at.y));
        return at;
    }
    void fixate(Fixation at) { detail::check(saccade_episode_fixate(get(), at.x, at.y, nullptr)); }
    void fixate(Fixation at, const Image &region)
    {
        if (!region)
            throw Error(Status::argument, "the region is empty");
        detail::check(saccade_episode_fixate(get(), at.x, at.y, region.get()));
    }

    /* It follows each look, and is empty before a beginning. */
    Answer answer() const &noexcept { return {saccade_episode_result(get()), 0}; }
    Answer answer() const && = delete;

    /* A head's values after the last look. */
    void read(Head head, Span<float> values)
    {
        detail::check(
            saccade_episode_read(get(), static_cast<int32_t>(head), values.data(), values.size()));
    }
    std::vector<float> read(Head head)
    {
        std::vector<float> values(head_sizes_.at(static_cast<size_t>(head)));
        read(head, values);
        return values;
    }
    Image reconstruct()
    {
        return Image(detail::output_of<saccade_image *>(saccade_episode_reconstruct, get()));
    }

private:
    std::array<size_t, 3> head_sizes_;
};

/* Labelled images. Any number of threads may use a data set at once. */
class Dataset : public detail::Handle<saccade_dataset, saccade_dataset_destroy> {
public:
    using Handle::Handle;
    explicit Dataset(Text folder, const Options &options = {})
        : Handle(create(saccade_dataset_open, folder, options.get()))
    {
    }

    /* Copies a picture for each class. Each lies like `first`, and `picture_stride` bytes after the
     * one before. A class is an index into `names`, or with none it is its own label. */
    static Dataset from_arrays(const saccade_view &first, int64_t picture_stride,
                               Span<const int32_t> classes, Span<const char *const> names = {})
    {
        return Dataset(create(saccade_dataset_from_arrays, &first, picture_stride, classes.data(),
                              classes.size(), names.empty() ? nullptr : names.data(),
                              names.size()));
    }

    size_t size() const noexcept { return saccade_dataset_count(get()); }
    std::string_view label(size_t sample) const
    {
        return saccade_dataset_label(get(), checked(sample));
    }
    Image image(size_t sample) const
    {
        return Image(
            detail::output_of<saccade_image *>(saccade_dataset_image, get(), checked(sample)));
    }
    /* Each sample's class among a model's labels. */
    std::vector<int32_t> match(Span<const char *const> labels) const
    {
        std::vector<int32_t> classes(size());
        detail::check(saccade_dataset_match(get(), labels.data(), labels.size(), classes.data()));
        return classes;
    }

private:
    size_t checked(size_t sample) const
    {
        return detail::checked_index(sample, size(), "sample in the data set");
    }
};

/* A queue of photos, which it decodes on a model's threads and shrinks for that model. */
class Loader : public detail::Handle<saccade_loader, saccade_loader_destroy> {
public:
    using Handle::Handle;
    explicit Loader(const Smt &model, const Options &options = {})
        : Handle(create(saccade_smt_loader, model.get(), options.get()))
    {
    }
    explicit Loader(const Tdfn &model, const Options &options = {})
        : Handle(create(saccade_tdfn_loader, model.get(), options.get()))
    {
    }

    void add_file(Text path) { detail::check(saccade_loader_add_file(get(), path)); }
    /* The bytes are borrowed until the photo has been taken. */
    void add_bytes(const void *bytes, size_t size)
    {
        detail::check(saccade_loader_add_bytes(get(), bytes, size));
    }
    void add_sample(const Dataset &dataset, size_t sample)
    {
        detail::check(saccade_loader_add_sample(get(), dataset.get(), sample));
    }

    /* The oldest photo. One that cannot be read throws, and the next call goes on after it. */
    Image next() { return Image(detail::output_of<saccade_image *>(saccade_loader_next, get())); }
};

/* A run after its latest step, as trainer.h describes it. NaN stands for no value yet. */
struct Metrics {
    int64_t step, steps, epoch, epochs;
    double loss, accuracy, learning_rate, seconds, seconds_left;
    int64_t training_samples, validation_samples;
    std::string_view phase;
};

/* Trains a model into a folder. One thread uses it at a time. */
class Trainer : public detail::Handle<saccade_trainer, saccade_trainer_destroy> {
public:
    using Handle::Handle;
    Trainer(const Context &context, const Dataset &data, Text folder, const Options &options = {})
        : Handle(create(saccade_trainer_create, context.get(), data.get(), folder, options.get()))
    {
    }

    struct Plan {
        size_t backend_bytes, host_bytes;
    };
    static Plan plan(const Context &context, const Dataset &data, Text folder,
                     const Options &options = {})
    {
        Plan bytes{};
        detail::check(saccade_trainer_plan(context.get(), data.get(), folder, options.get(),
                                           &bytes.backend_bytes, &bytes.host_bytes));
        return bytes;
    }

    void run() { detail::check(saccade_trainer_run(get(), nullptr)); }
    /* Calls callback(metrics) after each step. If it throws, the run is saved and the exception
     * comes out of this call; another run goes on from there. */
    template <class Callback>
    void run(Callback &&callback)
    {
        Options options;
        options.on_progress([&](int64_t, int64_t) { return callback(metrics()); });
        detail::check(saccade_trainer_run(get(), options.get()));
    }

    /* Each adds the gradient of a batch's mean loss, and gives that loss. The first takes the data
     * set's next batch. */
    double backward()
    {
        return detail::output_of<double>(saccade_trainer_backward, get(), nullptr, nullptr,
                                         size_t{0});
    }
    double backward(Batch images, Span<const int32_t> classes)
    {
        if (images.size() == 0 || classes.size() != images.size())
            throw Error(Status::argument, "a batch needs images, and a class for each");
        return detail::output_of<double>(saccade_trainer_backward, get(), images.handles(),
                                         classes.data(), images.size());
    }
    DeviceFloats gradient()
    {
        float *values = nullptr;
        int64_t count = 0;
        const auto device =
            detail::output_of<int32_t>(saccade_trainer_gradient, get(), &values, &count);
        return {{values, static_cast<size_t>(count)}, device, nullptr};
    }
    /* A tensor that learns, and its place in the gradient. */
    struct Parameter {
        std::string_view name;
        int64_t offset, count;
    };
    std::vector<Parameter> parameters() const
    {
        std::vector<Parameter> all;
        int64_t offset = 0, count = 0;
        while (const char *name = saccade_trainer_parameter(get(), all.size(), &offset, &count))
            all.push_back({name, offset, count});
        return all;
    }
    /* A negative rate stands for the schedule's. */
    void update(double learning_rate = -1)
    {
        detail::check(saccade_trainer_update(get(), learning_rate));
    }
    void save() { detail::check(saccade_trainer_save(get())); }

    std::vector<std::string_view> labels() const
    {
        std::vector<std::string_view> all;
        while (const char *label = saccade_trainer_label(get(), static_cast<int32_t>(all.size())))
            all.emplace_back(label);
        return all;
    }
    /* Why each photo so far was left out. */
    std::vector<std::string_view> unreadable() const
    {
        std::vector<std::string_view> all;
        while (const char *message = saccade_trainer_unreadable(get(), all.size()))
            all.emplace_back(message);
        return all;
    }

    Metrics metrics() const
    {
        if (!get())
            throw Error(Status::argument, "the trainer is empty");
        const auto real = [&](int32_t which) { return saccade_trainer_metric(get(), which); };
        const auto count = [&](int32_t which) { return static_cast<int64_t>(real(which)); };
        return {count(SACCADE_METRIC_STEP),
                count(SACCADE_METRIC_STEPS),
                count(SACCADE_METRIC_EPOCH),
                count(SACCADE_METRIC_EPOCHS),
                real(SACCADE_METRIC_LOSS),
                real(SACCADE_METRIC_ACCURACY),
                real(SACCADE_METRIC_LEARNING_RATE),
                real(SACCADE_METRIC_SECONDS),
                real(SACCADE_METRIC_SECONDS_LEFT),
                count(SACCADE_METRIC_TRAINING_SAMPLES),
                count(SACCADE_METRIC_VALIDATION_SAMPLES),
                saccade_trainer_phase(get())};
    }
};

} // namespace saccade

#endif
