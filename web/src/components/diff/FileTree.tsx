import { Fragment, type ReactNode } from "react";
import { folderOf, type ShownFile } from "./files.ts";

interface Props {
  files: ShownFile[];
  isViewed(file: ShownFile): boolean;
  hasFindings(file: ShownFile): boolean;
}

/** In the order of the diff, so a folder with both source and tests comes twice. */
export function FileTree({ files, isViewed, hasFindings }: Props): ReactNode {
  return (
    <nav className="file-tree" aria-label="Changed files">
      {files.map((file, index) => {
        const folder = folderOf(file.name);
        const isFirst = folder !== folderOf(files[index - 1]?.name ?? "");
        return (
          <Fragment key={file.key}>
            {isFirst && folder && <p className="quiet">{folder}</p>}
            <button
              type="button"
              className={folder ? "plain nested" : "plain"}
              onClick={() => document.getElementById(file.key)?.scrollIntoView()}
            >
              <span className="name">{file.name.slice(folder.length)}</span>
              {hasFindings(file) && <span className="state waiting" role="img" aria-label="The evidence points here" />}
              {isViewed(file) && (
                <span role="img" aria-label="Viewed">
                  ✓
                </span>
              )}
            </button>
          </Fragment>
        );
      })}
    </nav>
  );
}
