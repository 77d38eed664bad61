import Glibc

/// Root may run with a user's `HOME`, as under `sudo -E`. Private files of root's would shut that user out.
///
/// Refusing would not do: CI often runs a container as root, with a home folder that belongs to a user outside it.
enum HomeOwner {
    /// Gives something that root has just created to the owner of `HOME`, if `folder` is that user's too.
    static func receive(_ created: Descriptor, in folder: String) {
        guard geteuid() == 0, let home = (try? Environment.home).flatMap(Files.status), home.st_uid != 0,
            Files.status(folder)?.st_uid == home.st_uid
        else { return }
        // It fails where files have no owners of their own, as on FAT.
        _ = fchown(created.number, home.st_uid, home.st_gid)
    }
}
