import Encodings
import POSIX
import SafeText

/// Chooses the language as gettext would, but also where the locale has not been generated.
package enum Language {
    /// `nl` for `nl_NL.UTF-8`, and nil for `C` and `POSIX`.
    package static var ofLocale: String? { locale.flatMap(code) }

    /// Sets the language of the whole process, so only a program's `main` calls it, and never a library.
    package static func followEnvironment() {
        let listed = locale == "C" || locale == "POSIX" ? [] : Environment.value("LANGUAGE")?.split(byte: ":") ?? []
        let wanted = (listed.compactMap(code) + [ofLocale].compactMap { $0 }).prefix { $0 != "en" }
        Translation.catalog = wanted.lazy.compactMap(Catalogs.catalog).first
    }

    private static var locale: String? { ["LC_ALL", "LC_MESSAGES", "LANG"].lazy.compactMap(Environment.value).first }

    private static func code(of locale: String) -> String? {
        let letters = locale.utf8.prefix(while: \.isLetter)
        return (2...3).contains(letters.count) ? String(lossy: letters).asciiLowercased : nil
    }
}
