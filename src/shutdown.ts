// The reasons for which a process stops in good order. Any other reason leaves its work as a crash would.

/** A person has interrupted the process. Its work waits for `resume`. */
export class Paused extends Error {}

/** The process was asked to go. Any other may take over its work, and no run counts that as a crash. */
export class GracefulShutdown extends Paused {}
