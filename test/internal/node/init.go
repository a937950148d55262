//go:build linux

package node

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	initName = "container-init" // what the test binary is called as a container's first process
	reportFD = 3                // where that process writes started, or an error
	started  = "started"
)

// A plan tells a container's first process what to set up and run.
type plan struct {
	Scratch     string // an empty folder
	Hostname    string
	Files       map[string]string
	Mounts      []mount
	Argv, Env   []string
	Dir         string
	User, Group int64
}

type mount struct {
	Source, Target string
	ReadOnly       bool
}

// Init must come first in TestMain. If the binary was started as a container's first process, it never returns.
//
// That process stays root, since a change of user would clear the signal that ends it with the test. When it ends, the
// kernel kills the rest of the container.
func Init() {
	if os.Args[0] != initName || os.Getpid() != 1 {
		return
	}
	syscall.CloseOnExec(reportFD)
	report := os.NewFile(reportFD, "report")
	pid, err := startCommand()
	if err != nil {
		fmt.Fprint(report, err)
		os.Exit(1)
	}
	fmt.Fprint(report, started)
	_ = report.Close()
	os.Exit(reapUntil(pid))
}

func startCommand() (pid int, err error) {
	var p plan
	if err := gob.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return 0, err
	}
	if err := p.enterRoot(); err != nil {
		return 0, err
	}
	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(p.User), Gid: uint32(p.Group)}}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// reapUntil waits for orphans too, and returns the command's exit code.
func reapUntil(command int) int {
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid != command {
			continue
		}
		if status.Signaled() {
			return 128 + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

// enterRoot makes the container's file system, and moves into it. Whatever is written there, volumes aside, stays in memory.
func (p plan) enterRoot() error {
	syscall.Umask(0o022)
	root := filepath.Join(p.Scratch, "root")
	if err := mountOverlay(p.Scratch, root); err != nil {
		return err
	}
	if err := mountSystem(root); err != nil {
		return err
	}
	for path, content := range p.Files {
		if err := makePath(root, filepath.Dir(path)); err != nil {
			return err
		}
		if err := writeFile(filepath.Join(root, path), []byte(content), 0o755); err != nil {
			return err
		}
	}
	for _, m := range p.Mounts {
		if err := bind(root, m); err != nil {
			return err
		}
	}
	return errors.Join(syscall.Sethostname([]byte(p.Hostname)), syscall.Chroot(root), os.Chdir(p.Dir))
}

func mountOverlay(scratch, root string) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("keep mounts from the host: %w", err)
	}
	if err := mountNew("tmpfs", scratch, 0, ""); err != nil {
		return err
	}
	upper := filepath.Join(scratch, "upper")
	work := filepath.Join(scratch, "work")
	if err := errors.Join(os.Mkdir(upper, 0o755), os.Mkdir(work, 0o755)); err != nil {
		return err
	}
	return mountNew("overlay", root, 0, fmt.Sprintf("lowerdir=/,upperdir=%s,workdir=%s", upper, work))
}

func mountSystem(root string) error {
	err := errors.Join(
		mountNew("proc", root+"/proc", 0, ""),
		mountNew("sysfs", root+"/sys", syscall.MS_RDONLY, ""),
		mountNew("tmpfs", root+"/tmp", 0, ""),
		mountNew("tmpfs", root+"/run", 0, "mode=755"),
		mountNew("tmpfs", root+"/dev", 0, "mode=755"),
		mountNew("tmpfs", root+"/dev/shm", 0, "size=64m"),
		os.Symlink("/proc/self/fd", root+"/dev/fd"),
	)
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		err = errors.Join(err, bind(root, mount{Source: device, Target: device}))
	}
	return err
}

func mountNew(fileSystem, target string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := syscall.Mount(fileSystem, target, fileSystem, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", fileSystem, target, err)
	}
	return nil
}

func bind(root string, m mount) error {
	target := filepath.Join(root, m.Target)
	source, err := os.Stat(m.Source)
	if err != nil {
		return err
	}
	if source.IsDir() {
		err = makePath(root, m.Target)
	} else if err = makePath(root, filepath.Dir(m.Target)); err == nil {
		err = writeFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	err = syscall.Mount(m.Source, target, "", syscall.MS_BIND, "")
	if err == nil && m.ReadOnly {
		err = syscall.Mount("", target, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, "")
	}
	if err != nil {
		return fmt.Errorf("mount %s on %s: %w", m.Source, m.Target, err)
	}
	return nil
}

// makePath makes a folder under root, and lets every user pass through those above it, as in a checkout under /root.
// It follows no link, since that could lead to the host's own files.
func makePath(root, path string) error {
	dir := root
	for part := range strings.SplitSeq(filepath.Clean("/"+path), "/") {
		dir = filepath.Join(dir, part)
		if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err := os.Lstat(dir)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			return fmt.Errorf("on the way to %s, %s is not a folder", path, part)
		}
		if info.Mode()&0o001 != 0 {
			continue
		}
		if err := os.Chmod(dir, info.Mode()|0o011); err != nil {
			return err
		}
	}
	return nil
}
