// Debian has no static fmt, so its out-of-line half is compiled here, once.
#include <fmt/format-inl.h>

template auto fmt::detail::decimal_point_impl(fmt::detail::locale_ref) -> char;
template auto fmt::detail::thousands_sep_impl(fmt::detail::locale_ref)
    -> fmt::detail::thousands_sep_result<char>;
