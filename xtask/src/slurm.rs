//! `cargo xtask slurm`: runs the job-array example on a one-node Slurm that lives on loopback for as long as this does.

use crate::shell::{self, Result, command, read, root, search_path};
use crate::tools;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

const PROGRAMS: &[(&str, &str)] =
    &[("munged", "munge"), ("sbatch", "slurm-client"), ("slurmctld", "slurmctld"), ("slurmd", "slurmd")];
const SHARDS: &str = "4";

pub fn run() -> Result {
    tools::programs(PROGRAMS)?;
    let teebox = shell::teebox()?;
    let folder = std::env::temp_dir().join(format!("teebox-slurm-{}", std::process::id()));
    fs::create_dir_all(folder.join("bin"))?;
    fs::copy(teebox, folder.join("bin/teebox"))?;
    let mut cluster = Cluster { folder, daemons: Vec::new() };
    cluster.start()?;
    shell::run(cluster.command("teebox").arg("init"))?;
    shell::run(cluster.command("teebox").args(["run", "samples", "--quiet", "--out", "whole"]))?;
    let script = root().join("examples/ci/slurm.sh");
    shell::run(cluster.command("timeout").arg("300").arg(script).args([SHARDS, "sharded", "samples"]))?;

    let (whole, merged) = (results(&cluster.folder.join("whole"))?, results(&cluster.folder.join("sharded/report"))?);
    if whole != merged {
        return Err(format!("the merged shards give {merged:?}, and the whole run {whole:?}").into());
    }
    println!("{SHARDS} Slurm jobs gave the same {} results as one run", whole.len());
    Ok(())
}

fn results(run: &Path) -> Result<Vec<String>> {
    let mut results = Vec::new();
    for line in fs::read_to_string(run.join("events.jsonl"))?.lines() {
        let event: serde_json::Value = serde_json::from_str(line)?;
        if event["event"] == "test-finished" {
            results.push(format!("{} {} {}", event["case"], event["test"], event["level"]));
        }
    }
    results.sort();
    Ok(results)
}

/// Its folder holds Slurm's state, and is the home too.
struct Cluster {
    folder: PathBuf,
    daemons: Vec<Child>,
}

impl Cluster {
    fn command(&self, program: &str) -> Command {
        let path = std::env::join_paths([self.folder.join("bin")].into_iter().chain(search_path()));
        let mut command = command(program);
        command.current_dir(&self.folder).env("PATH", path.expect("these folders have no colon"));
        command.env("SLURM_CONF", self.folder.join("slurm.conf")).env("TEEBOX_CACHE", self.folder.join("cache"));
        command
    }

    fn start(&mut self) -> Result {
        let folder = self.folder.display().to_string();
        let user = read(command("id").arg("-un"))?.trim_end().to_owned();
        let listeners = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let (controller, node) = (listeners[0].local_addr()?.port(), listeners[1].local_addr()?.port());
        drop(listeners);
        let config = format!(
            "ClusterName=teebox\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\n\
             CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\nAuthInfo=socket={folder}/munge.socket\n\
             SlurmUser={user}\nSlurmdUser={user}\nStateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\n\
             SlurmctldPidFile={folder}/slurmctld.pid\nSlurmdPidFile={folder}/slurmd.pid\nMailProg=/bin/true\n\
             SlurmctldDebug=error\nSlurmdDebug=error\nProctrackType=proctrack/pgid\nTaskPlugin=task/none\nMpiDefault=none\n\
             SelectType=select/cons_tres\nSlurmdParameters=config_overrides\nReturnToService=2\n\
             NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2\nPartitionName=tests Nodes=one Default=YES\n"
        );
        fs::write(self.folder.join("slurm.conf"), config)?;
        fs::create_dir(self.folder.join("spool"))?;
        shell::run(self.command("mungekey").arg(format!("--keyfile={folder}/munge.key")))?;
        let files = [("key-file", "key"), ("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed")];
        let files = files.map(|(option, extension)| format!("--{option}={folder}/munge.{extension}"));
        self.daemons.push(self.command("munged").arg("--foreground").args(files).spawn()?);
        self.daemons.push(self.command("slurmctld").arg("-D").spawn()?);
        self.daemons.push(self.command("slurmd").args(["-D", "-N", "one"]).spawn()?);
        let until_idle = "until sinfo --noheader --format=%t | grep -qx idle; do sleep 1; done";
        shell::run(self.command("timeout").args(["60", "sh", "-c", until_idle]))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for daemon in self.daemons.iter_mut().rev() {
            // SIGTERM, so that each takes its own children along.
            let _ = command("kill").arg(daemon.id().to_string()).status();
            let _ = daemon.wait();
        }
        let _ = shell::remove(&self.folder);
    }
}
