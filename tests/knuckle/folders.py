import cv2

from digitgate_lab.folder import read_folder
from digitgate_sim.knuckles import draw_knuckle


def drawn_folder(folder, people, placements=4, visits=2):
    labels = ["file,subject,visit"]
    for person in range(people):
        (folder / f"p{person}").mkdir()
        for placement in range(placements):
            file = f"p{person}/{placement}.png"
            cv2.imwrite(str(folder / file), draw_knuckle(person, placement))
            labels.append(f"{file},p{person},{1 + placement * visits // placements}")
    (folder / "labels.csv").write_text("\n".join(labels))
    return read_folder(folder)
