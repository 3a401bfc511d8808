package exporter

import "github.com/alecthomas/kingpin/v2"

// actionFlags holds the flags of the write path.
type actionFlags struct {
	storagePath string
}

func (f *actionFlags) add(app *kingpin.Application) {
	app.Flag("storage.path", "Folder of the journal, backups and images. It is touched only when something may write.").
		Default("/var/lib/mlnx_exporter").StringVar(&f.storagePath)
}

// setUpActions prepares the write path.
func (e *Exporter) setUpActions() error { return nil }
