import SafeText

/// English that arrives as a plain `String`: from the system, from our public libraries, or as a value in our JSON.
/// Only `DisplayText` literals get into `Resources/po`, so these are repeated here for `DisplayText(phrase:)` to find.
enum Phrases {
    static let all: [DisplayText] = [
        "no such file or directory", "permission denied", "is a directory", "not a directory",
        "no space left on device", "read-only file system", "file too large", "input/output error",
        "operation not permitted", "disk quota exceeded", "file name too long", "address already in use", "file exists",
        "this is not a Tiqr link", "the link is longer than 8 KiB", "the link is incomplete: it has no server address",
        "the link is incomplete: it has no service", "the link is incomplete: it has no session key",
        "the link is incomplete: it has no challenge", "the link is malformed: it is not UTF-8",
        "the link is malformed: its server address holds a space or a control character",
        "the link is malformed: its server address is not http or https", "the challenge is empty",
        "the challenge is not a number", "the challenge is not hex", "the challenge is not printable ASCII",
        "the challenge is too long", "the challenge is longer than 10 characters",
        "the session key is not hex of at most 128 digits", "it does not have the form OCRA-1:FUNCTION:INPUTS",
        "its PIN hash is not SHA1, SHA256 or SHA512", "its function is not HOTP with SHA1, SHA256 or SHA512",
        "its inputs are not C, Q, P, S and T, in that order",
        "its question is not QA, QN or QH with a length of 04 to 64", "its response length is not 0 or 4 to 10",
        "its session length is not 001 to 512", "its time step is not 1S to 59S, 1M to 59M or 0H to 48H",
        "it needs a counter, PIN hash or time, which Tiqr does not carry",
        "its session length is not 064, 128, 256 or 512", "the enrolment link was already used or has expired",
        "the reply is a web page, not Tiqr metadata", "the reply is not Tiqr metadata", "Permissions", "Slots",
        "Records", "Index", "Safety copy", "Enrolments",
        "Unlock cache", "Pictures", "Clipboard", "Screen", "Watching", "Notifications", "Keyring", "Security key",
        "warning",
    ]
}
