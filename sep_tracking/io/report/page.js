// Links the players to the charts. The page reads and plays without this.
const main = document.querySelector("main");
const duration = Number(main.dataset.duration);
const players = [...document.querySelectorAll("audio")];
const tagged = [...document.querySelectorAll("[data-id]")];

for (const player of players) {
  // Long silences are cut out; each cut is [time in the player, time in the recording].
  const cuts = JSON.parse(player.dataset.cuts);
  const lane = document.querySelector(`.lane[data-id="${player.parentElement.dataset.id}"] .plot`);

  const follow = () => {
    const [played, recorded] = cuts.filter(([start]) => start <= player.currentTime).pop();
    const now = Math.min(1, (recorded + player.currentTime - played) / duration);
    main.style.setProperty("--now", `${100 * now}%`);
    if (!player.paused) requestAnimationFrame(follow);
  };
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
    main.classList.add("playing");
    follow();
  });

  lane.classList.add("playable");
  lane.addEventListener("click", (event) => {
    const box = lane.getBoundingClientRect();
    const wanted = (duration * (event.clientX - box.left)) / box.width;
    const index = Math.max(0, cuts.filter(([, start]) => start <= wanted).length - 1);
    const [played, recorded] = cuts[index];
    const end = index + 1 < cuts.length ? cuts[index + 1][0] : Infinity;
    player.currentTime = Math.min(end, played + Math.max(0, wanted - recorded));
    player.play();
  });
}

const highlight = (id) => {
  for (const element of tagged) element.classList.toggle("dim", id !== null && element.dataset.id !== id);
};
for (const element of tagged) {
  element.addEventListener("mouseenter", () => highlight(element.dataset.id));
  element.addEventListener("mouseleave", () => highlight(null));
}
