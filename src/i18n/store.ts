// Messages for the store's faults, backups and pruning.

type Counts = Record<"projects" | "sessions" | "transcripts", number>;

export const storeEn = {
  newer: (file: string, found: number, known: number) =>
    `${file} was written by a newer version of Muster (format ${found}; this one reads up to ${known}). Upgrade Muster, or set MUSTER_HOME to another folder.`,
  unusable: (file: string, cause: string) =>
    `Cannot open the store ${file} (${cause}). Check its permissions and the free space.`,
  full: (file: string) => `The disk is full, so Muster cannot write to ${file}.`,
  failing: (file: string, cause: string) =>
    `The system did not let Muster read or write ${file} (${cause}). The cause may be a quota, a limit on the size of files, or a failing disk.`,
  noRoom: (cause: string) => `The disk has no room for a file that Muster has to write (${cause}).`,
  makeRoom:
    "All finished steps are stored. Make room, then run muster resume for work that had begun, or else the same command again.",
  damaged: (file: string, cause: string) =>
    `The store ${file} is damaged (${cause}). Muster has not repaired or replaced it.\nStop all Muster processes and move it aside, together with its -wal and -shm files. Then copy a backup to its place, or go on without one to start a new store.`,
  cutShort: "the file is cut short",
  onlyJournal: "the file is empty or missing, but its -wal file holds data",
  none: (file: string) => `There is no store at ${file} yet.`,
  backup: {
    done: (file: string, size: string) => `Backed up to ${file} (${size}), and checked.`,
    exists: (file: string) => `${file} is taken, and a backup overwrites nothing. Give another name.`,
    failed: (file: string, cause: string) =>
      `No backup was made: ${file} cannot be written (${cause}). Make room, or give a place on another disk.`,
    postgres: (schemas: string[]) =>
      `This store is in PostgreSQL. Back up both of its schemas with: pg_dump --format=custom ${schemas.map((name) => `--schema=${name}`).join(" ")} --file=muster.dump URL`,
  },
  prune: {
    badAge: (typed: string) => `--older-than: "${typed}" is not a length of time. Write it like 30d, 12h or 2w.`,
    nothing: (age: string) => `Nothing to remove that has been over for ${age}.`,
    removed: ({ projects, sessions, transcripts }: Counts) =>
      `Removed. Projects: ${projects}. Other sessions: ${sessions}. Earlier transcripts: ${transcripts}.`,
    wouldRemove: ({ projects, sessions, transcripts }: Counts) =>
      `Would remove. Projects: ${projects}. Other sessions: ${sessions}. Earlier transcripts: ${transcripts}.`,
    shrunk: (before: string, after: string) => `The store went from ${before} to ${after}.`,
    "in-use":
      "The file keeps its size while Muster is at work, and new work fills the freed part. To shrink it, stop Muster and prune again.",
    "no-room":
      "The file keeps its size, since shrinking it takes free space of twice what it holds. New work fills the freed part.",
    notice: "Old history is being pruned.",
    stopped: "Stopped. The store is whole, and the next prune goes on from here.",
    gone: "The project has just been pruned.",
  },
};

export const storeZh: typeof storeEn = {
  newer: (file, found, known) =>
    `${file} 由更新版本的 Muster 写入（格式 ${found}，此版本最高支持 ${known}）。请升级 Muster，或把 MUSTER_HOME 指向别的目录。`,
  unusable: (file, cause) => `无法打开数据库 ${file}（${cause}）。请检查权限和磁盘空间。`,
  full: (file) => `磁盘已满，Muster 无法写入 ${file}。`,
  failing: (file, cause) => `系统不允许 Muster 读写 ${file}（${cause}）。原因可能是磁盘配额、文件大小限制或磁盘故障。`,
  noRoom: (cause) => `磁盘空间不足，Muster 无法写入所需的文件（${cause}）。`,
  makeRoom: "已完成的步骤都已保存。腾出空间后，已开始的工作请用 muster resume 继续，其他情况请重新运行原命令。",
  damaged: (file, cause) =>
    `数据库 ${file} 已损坏（${cause}）。Muster 没有修复或替换它。\n请停止所有 Muster 进程，把它连同 -wal 和 -shm 文件一起移走，再把备份复制到原位置；不放备份则会新建数据库。`,
  cutShort: "文件不完整",
  onlyJournal: "文件为空或不存在，但它的 -wal 文件中有数据",
  none: (file) => `${file} 处还没有数据库。`,
  backup: {
    done: (file, size) => `已备份到 ${file}（${size}），并已通过检查。`,
    exists: (file) => `${file} 已被占用，备份不会覆盖任何文件。请换一个名称。`,
    failed: (file, cause) => `未生成备份：无法写入 ${file}（${cause}）。请腾出空间，或指定另一块磁盘上的位置。`,
    postgres: (schemas) =>
      `此存储位于 PostgreSQL。请用以下命令备份它的两个 schema：pg_dump --format=custom ${schemas.map((name) => `--schema=${name}`).join(" ")} --file=muster.dump URL`,
  },
  prune: {
    badAge: (typed) => `--older-than: “${typed}”不是时长。请写成 30d、12h 或 2w 这样的形式。`,
    nothing: (age) => `没有结束超过 ${age} 的内容可清理。`,
    removed: ({ projects, sessions, transcripts }) =>
      `已清理 ${projects} 个项目、${sessions} 个其他会话、${transcripts} 份旧对话记录。`,
    wouldRemove: ({ projects, sessions, transcripts }) =>
      `将清理 ${projects} 个项目、${sessions} 个其他会话、${transcripts} 份旧对话记录。`,
    shrunk: (before, after) => `数据库已从 ${before} 缩小到 ${after}。`,
    "in-use": "Muster 正在工作，文件大小不变，腾出的部分会留给新的工作。如需缩小文件，请停止 Muster 后再次清理。",
    "no-room": "文件大小不变，因为缩小它需要两倍于其内容的可用空间。腾出的部分会留给新的工作。",
    notice: "正在清理旧的历史记录。",
    stopped: "已停止。数据库完好，下次清理会从这里继续。",
    gone: "该项目刚刚已被清理。",
  },
};
